package keyspace

import (
	"os"
	"reflect"
	"testing"

	"github.com/alicebob/miniredis/v2"
	"github.com/stretchr/testify/require"
)

func TestMiniredisIsPinned(t *testing.T) {
	modules, err := os.ReadFile("../../../../go.mod")
	require.NoError(t, err)
	require.Regexp(t, `github.com/alicebob/miniredis/v2 v2\.41\.0\s`, string(modules),
		"Before you name a new version here, read its changes to RedisDB and to when scripts hold its lock, and run the tests of tasks and tasks/embedded.")
}

func TestKeyHistoryIsAllThatMiniredisKeepsOfDeletedKeys(t *testing.T) {
	db := miniredis.NewMiniRedis().DB(0)
	filledMaps := func() (names []string) {
		for field, value := range reflect.ValueOf(db).Elem().Fields() {
			if value.Kind() == reflect.Map && value.Len() > 0 {
				names = append(names, field.Name)
			}
		}
		return names
	}
	require.NoError(t, db.Set("deleted", "value"))
	db.Del("deleted")
	require.NoError(t, db.Set("kept", "value"))
	require.Subset(t, filledMaps(), keyHistory)

	forgetKeyHistory(db)
	require.ElementsMatch(t, []string{"keys", "stringKeys"}, filledMaps())
	value, err := db.Get("kept")
	require.NoError(t, err)
	require.Equal(t, "value", value)
}
