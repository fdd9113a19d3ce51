package pmi

import "gompi/impl/gate"

const (
	// SecretKey is where gompi's own launcher holds the job's secret, as
	// gate.Secret.Text writes it, from the start.
	SecretKey = "gompi-secret"
	// sharedSecretKey is where rank 0 puts one under other launchers. It is not
	// SecretKey, since some show a value before the fence, and a rank that
	// found it then would skip the fence.
	sharedSecretKey = "gompi-shared-secret"
)

// ShareSecret has rank 0 make a secret and publish it. Every rank calls it, once.
func ShareSecret(c Client) (gate.Secret, error) {
	if c.Job().Rank == 0 {
		secret := gate.NewSecret()
		if err := c.Put(sharedSecretKey, secret.Text()); err != nil {
			return gate.Secret{}, err
		}
		return secret, c.Fence()
	}
	if err := c.Fence(); err != nil {
		return gate.Secret{}, err
	}
	text, err := c.GetFrom(0, sharedSecretKey)
	if err != nil {
		return gate.Secret{}, err
	}
	return gate.ParseSecret(text)
}
