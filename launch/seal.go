package launch

import (
	"crypto/aes"
	"crypto/cipher"
	"crypto/sha256"

	"gompi/launch/wire"
)

// A port's name is the right to connect, and the tree's links are not
// encrypted. So it crosses them sealed with the job's secret.

func (s *supervisor) sealer() cipher.AEAD {
	key := sha256.Sum256(append([]byte("gompi seal "), s.secret[:]...))
	block, _ := aes.NewCipher(key[:])              // the key has a valid size
	aead, _ := cipher.NewGCMWithRandomNonce(block) // and the block is AES's
	return aead
}

func (s *supervisor) seal(text string) string {
	return string(s.sealer().Seal(nil, nil, []byte(text), nil))
}

func (s *supervisor) unseal(sealed string) (string, error) {
	text, err := s.sealer().Open(nil, nil, []byte(sealed), nil)
	if err != nil {
		return "", wire.ErrDamaged
	}
	return string(text), nil
}
