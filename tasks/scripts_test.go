package tasks

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestListedScriptsExist(t *testing.T) {
	for _, name := range slices.Concat(passingScripts, addingScripts, []string{"claim", "finish"}) {
		assert.FileExists(t, "lua/"+name+".lua")
	}
}
