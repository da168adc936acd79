package settings

import (
	"net/url"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const awkwardPassword = `hunter2 /?#@:%41+&=ü${OTHER}`

func TestSecretsAndURLsAreReadFromTheEnvironment(t *testing.T) {
	t.Setenv("TOKEN", "0123456789abcdef\n")
	t.Setenv("SCAN_PASSWORD", awkwardPassword)
	t.Setenv("PUBLIC", "https://jobs.example.com/base")
	t.Setenv("STORE", "redis:6379")
	t.Setenv("JOBGATE_REDIS_URL", "redis://${STORE}/1")
	config := mustLoad(t, `
gateway:
  admin_token: ${TOKEN}
  metrics_token: m-${TOKEN}
  public_url: ${PUBLIC}
  job_service:
    users:
      - name: scan
        password: ${SCAN_PASSWORD}
      - {name: other, password: 'a$${TOKEN}$TOKEN$$'}`)
	assert.Equal(t, "0123456789abcdef", config.Gateway.AdminToken)
	assert.Equal(t, "m-0123456789abcdef", config.Gateway.MetricsToken)
	assert.Equal(t, "https://jobs.example.com/base", config.Gateway.PublicURL)
	assert.Equal(t, "redis://redis:6379/1", config.Redis.URL)
	assert.Equal(t, []User{{"scan", awkwardPassword}, {"other", "a${TOKEN}$TOKEN$$"}}, config.Gateway.JobService.Users)
	assert.ElementsMatch(t, []string{"TOKEN", "SCAN_PASSWORD", "PUBLIC", "STORE"}, config.SecretVariables)
}

func TestAPasswordFromAVariableArrivesWholeInAURL(t *testing.T) {
	t.Setenv("PASSWORD", awkwardPassword)
	t.Setenv("BOTH", "name:"+awkwardPassword)
	config := mustLoad(t, `
redis: {url: 'redis://:${PASSWORD}@sentinel:26379?master_name=main&password=${PASSWORD}'}
legacy: {url: 'https://${BOTH}@old/JobService.svc', types: []}`)
	for _, address := range []string{config.Legacy.URL, config.Redis.URL} {
		parsed, err := url.Parse(address)
		require.NoError(t, err)
		password, _ := parsed.User.Password()
		assert.Equal(t, awkwardPassword, password)
	}
	parsed, _ := url.Parse(config.Redis.URL)
	assert.Equal(t, url.Values{"master_name": {"main"}, "password": {awkwardPassword}}, parsed.Query())
}

func TestAHandlersEnvIsExpandedButNotItsCommandOrMetadata(t *testing.T) {
	t.Setenv("LICENCE", "key\n")
	t.Setenv("NOTHING", "")
	config := mustLoad(t, handlerWith("command: [echo, '${LICENCE}']", "metadata: ${UNSET}", "env: ['KEY=${LICENCE}', 'A=b${NOTHING}']"))
	handler := config.Workerd.Handlers[0]
	assert.Equal(t, []string{"KEY=key\n", "A=b"}, handler.Env)
	assert.Equal(t, []string{"echo", "${LICENCE}"}, handler.Command)
	assert.Equal(t, "${UNSET}", handler.Metadata)
	assert.Empty(t, config.SecretVariables, "these are meant for jobs")
}

func TestAReloadReadsTheVariablesToo(t *testing.T) {
	t.Setenv("OLD_PASSWORD", "a/b")
	config := mustLoad(t, "legacy: {url: 'http://name:${OLD_PASSWORD}@old', types: []}")
	reloaded, err := (&watcher{started: config, current: config}).read()
	require.NoError(t, err)
	assert.Equal(t, "http://name:a%2Fb@old", reloaded.Legacy.URL)
}

func TestMistakesInReferencesAreNamedWithoutAValue(t *testing.T) {
	t.Setenv("SHORT", "hunter2")
	t.Setenv("BLANK", "")
	for _, m := range []mistake{
		{"gateway:\n  admin_token: ${ADMIN_TOKEN_VALUE}", 2, "gateway.admin_token: the variable ADMIN_TOKEN_VALUE is not set"},
		{"redis:\n  url: redis://:${BLANK}@host", 2, "the variable BLANK is empty"},
		{"redis:\n  url: redis://:${SHORT:-hunter2}@host", 2, "expected ${NAME}"},
		{"gateway:\n  admin_token: hunter2hunter2hunter2${", 2, "write $${"},
		{"gateway:\n  admin_token: ${SHORT}", 2, "at least 16"},
		{"gateway:\n  public_url: ${SHORT}", 2, `public_url is "${SHORT}": expected a URL`},
		{"gateway: {admin_token: ${SHORT}}", 1, "put a value with ${NAME} in quotes"},
		{"workerd:\n  name: ${SHORT}", 2, "only in secrets and URLs"},
		{"folders:\n- path: in\n  type: ${SHORT}", 3, "only in secrets and URLs"},
		{"gateway:\n  listen: ${SHORT}:8181", 2, "only in secrets and URLs"},
		{handlerWith("command: a", "env: ['A=hunter2${UNSET}']"), 5, "the variable UNSET is not set"},
		{"gateway:\n  job_service:\n    users:\n    - {name: '${SHORT}', password: a}\n    - {name: '${SHORT}', password: b}", 5, "listed twice"},
	} {
		_, err := loadText(t, m.text)
		m.check(t, "config.yaml", err)
		assert.NotContains(t, err.Error(), "hunter2")
	}
}

func TestAnotherToolsReferenceNeverBecomesTheSecret(t *testing.T) {
	withPassword := func(password string) string {
		return "gateway: {job_service: {users: [{name: scan, password: '" + password + "'}]}}"
	}
	for _, written := range []string{"$SCAN_PASSWORD", "$(SCAN_PASSWORD)", "%ScanPassword%", "$Env:ScanPassword", "{{ scan_password }}"} {
		_, err := loadText(t, withPassword(written))
		require.ErrorContains(t, err, "only ${NAME} is replaced", written)
		assert.NotContains(t, err.Error(), written)

		t.Setenv("REALLY", written)
		assert.Equal(t, written, mustLoad(t, withPassword("${REALLY}")).Gateway.JobService.Users[0].Password)
	}
	for _, password := range []string{"$ecret", "$2y$10$ABC", "100%", "%41%", "PA$$WORD"} {
		assert.Equal(t, password, mustLoad(t, withPassword(password)).Gateway.JobService.Users[0].Password)
	}

	// Kubernetes leaves a reference to an unknown variable as it is.
	t.Setenv("JOBGATE_GATEWAY_ADMIN_TOKEN", "$(ADMIN_TOKEN_VALUE)")
	_, err := loadText(t, "")
	assert.ErrorContains(t, err, "only ${NAME} is replaced")
}
