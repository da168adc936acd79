// Package mounttest gives tests on Linux real mounts that no other process sees.
package mounttest
