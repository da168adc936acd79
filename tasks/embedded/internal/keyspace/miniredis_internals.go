package keyspace

import (
	"reflect"

	"github.com/alicebob/miniredis/v2"
)

// This is the only file that uses miniredis's private fields. Its test fails when
// they change, and for any other version of miniredis than the one that was checked.

// keyHistory names the maps in which miniredis keeps the name of every key there
// ever was. They serve WATCH and OBJECT, which are refused here.
var keyHistory = []string{"keyVersion", "lru"}

// forgetKeyHistory empties them, since they would grow without end.
func forgetKeyHistory(db *miniredis.RedisDB) {
	for _, name := range keyHistory {
		field := reflect.ValueOf(db).Elem().FieldByName(name)
		reflect.NewAt(field.Type(), field.Addr().UnsafePointer()).Elem().Set(reflect.MakeMap(field.Type()))
	}
}
