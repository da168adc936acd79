package tasks

import "context"

var adminTokenScript = newScript("admin_token")

// ShareAdminToken returns the admin token that all gateways of the store use. The
// given one becomes that if there is none, or if replace is set. An empty one only reads.
func (s *Store) ShareAdminToken(ctx context.Context, token string, replace bool) (string, error) {
	reply, err := s.run(ctx, adminTokenScript, "token", token, "replace", replace)
	shared, _ := reply.(string)
	return shared, err
}
