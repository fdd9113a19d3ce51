package main

import (
	"cmp"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"gompi/launch"
)

// mostHosts bounds what a short list of ranges may expand to.
const mostHosts = 1 << 18

// slurmNodes returns the compressed list of the allocation's nodes, or "" outside one.
func slurmNodes(environ []string) string {
	return cmp.Or(launch.Getenv(environ, "SLURM_JOB_NODELIST"), launch.Getenv(environ, "SLURM_NODELIST"))
}

// slurmHosts returns the allocation's nodes, each with its tasks as slots.
func slurmHosts(environ []string) (hosts []host, err error) {
	list := slurmNodes(environ)
	names, err := expandNodeList(list)
	if err != nil {
		return nil, fmt.Errorf("SLURM_JOB_NODELIST is %.80q: %w", list, err)
	}
	for _, name := range names {
		hosts = append(hosts, host{name: name, slots: 1})
	}
	// Within a step, the first variable tells only of the step's own nodes.
	for _, variable := range []string{"SLURM_TASKS_PER_NODE", "SLURM_JOB_CPUS_PER_NODE"} {
		text := launch.Getenv(environ, variable)
		if text == "" {
			continue
		}
		counts, problem := expandCounts(text)
		if problem != nil {
			return nil, fmt.Errorf("%s is %.80q: %w", variable, text, problem)
		}
		if len(counts) == len(hosts) {
			for i := range hosts {
				hosts[i].slots = counts[i]
			}
			return hosts, nil
		}
		err = cmp.Or(err, fmt.Errorf("%s is %.80q, which is not for the %d nodes of SLURM_JOB_NODELIST", variable, text, len(hosts)))
	}
	return hosts, err
}

// expandNodeList reads names such as "login,rack[1-2]n[08-10,15]".
func expandNodeList(list string) (names []string, err error) {
	stems := []string{""}
	for list += ","; list != ""; {
		i := strings.IndexAny(list, ",[")
		text, endings, last := list[:i], []string{""}, list[i] == ','
		if list = list[i+1:]; !last {
			ranges, rest, closed := strings.Cut(list, "]")
			if !closed {
				return nil, errors.New("a [ is not closed")
			}
			if endings, err = expandRanges(ranges); err != nil {
				return nil, err
			}
			list = rest
		}
		if len(names)+len(stems)*len(endings) > mostHosts {
			return nil, fmt.Errorf("it names over %d hosts", mostHosts)
		}
		var longer []string
		for _, stem := range stems {
			for _, ending := range endings {
				name := stem + text + ending
				if err := (launch.Host{Name: name}).Check(); err != nil {
					return nil, err
				}
				longer = append(longer, name)
			}
		}
		if stems = longer; last {
			names, stems = append(names, stems...), []string{""}
		}
	}
	return names, nil
}

// expandRanges reads "08-10,15". A range is as wide as its first number.
func expandRanges(text string) (numbers []string, err error) {
	for item := range strings.SplitSeq(text, ",") {
		from, to, isRange := strings.Cut(item, "-")
		if !isRange {
			to = from
		}
		low, lowErr := strconv.ParseUint(from, 10, 62)
		high, highErr := strconv.ParseUint(to, 10, 62)
		if lowErr != nil || highErr != nil || high < low || len(from) > 20 {
			return nil, fmt.Errorf("%.40q is neither a number nor a rising range", item)
		}
		if uint64(len(numbers))+high-low >= mostHosts {
			return nil, fmt.Errorf("it names over %d hosts", mostHosts)
		}
		for n := low; n <= high; n++ {
			numbers = append(numbers, fmt.Sprintf("%0*d", len(from), n))
		}
	}
	return numbers, nil
}

// expandCounts reads "2(x3),1" as 2, 2, 2, 1.
func expandCounts(text string) (counts []int, err error) {
	for item := range strings.SplitSeq(text, ",") {
		number, repeat, repeated := strings.Cut(item, "(x")
		if !repeated {
			repeat = "1)"
		}
		repeat, closed := strings.CutSuffix(repeat, ")")
		count, countErr := parseCount(number)
		times, timesErr := parseCount(repeat)
		if countErr != nil || timesErr != nil || !closed || len(counts)+times > mostHosts {
			return nil, fmt.Errorf("%.40q is neither N nor N(xTIMES)", item)
		}
		for range times {
			counts = append(counts, count)
		}
	}
	return counts, nil
}
