# jobgate's settings. This file works as it stands: "jobgate serve" keeps jobs
# in ./data, answers on this machine only, and runs jobs of the type Echo.
#
# The commented keys are examples; docs/configuration.md lists every key with
# its default. Paths are relative to this file. Each key also has a variable,
# such as JOBGATE_REDIS_URL for redis.url, which wins over the file. Edits of
# handlers, paths, folders, schedules and workers apply without a restart.

# The embedded store and the admin token.
data_dir: data

# Without a URL, jobs are kept in the embedded store, which serves one machine.
#redis:
#  url: redis://:password@redis.example.com:6379/0
#  replicas: 1                  # acknowledge a change only once a replica has it

#log:
#  level: info                  # debug, info, warn or error
#  format: text                 # or json

gateway:
  listen: 127.0.0.1:8181
  # To listen anywhere else, say who may call JobService.svc: networks, users, or
  # both, and then a caller must pass both. docs/security.md has the whole picture.
  #job_service:
  #  allow: [127.0.0.1, 10.1.0.0/16]
  #  users: [{name: scanner, password: "..."}]
  # WorkerService.svc can read and finish every job. It is closed until set likewise.
  #worker_service:
  #  allow: [10.2.0.0/16]
  # For the dashboard and the CLI. The default is a random one, in data/admin-token.
  #admin_token: ""
  # For Prometheus. It can only read /metrics.
  #metrics_token: ""
  #tls: {cert_file: tls/cert.pem, key_file: tls/key.pem}
  # When a proxy stands in front: its address, and the one that clients see.
  #trusted_proxies: [10.0.0.5]
  #public_url: https://jobs.example.com
  # Other DNS names by which clients reach this gateway.
  #hosts: [jobs, jobs.corp.example.com]

#limits:
#  request: 32MiB
#  metadata: 4MiB               # of one job
#  messages: 256KiB             # the output kept of one run

# How many jobs of which types each machine runs.
# With no worker settings, each handler runs one job at a time, with 3 attempts.
#workers_file: examples/Workers.xml

# The same settings inline, instead of workers_file.
#workers:
#  - name: "*"                  # every machine that is not listed by name
#    job_types:
#      - {name: Echo, max_number_of_jobs: 4}
#      - {name: Ocr, use_cpu_threshold: true, cpu_threshold: 80, assume_hang_after: 2m}

workerd:
  #name: Worker1                # in the worker settings; the default is the host name
  #cancel_grace: 30s            # for a job to stop by itself before it is killed
  #drain: 5m                    # for running jobs to finish when the daemon stops
  #listen: 127.0.0.1:8182       # health and metrics of a standalone "jobgate workerd"
  #max_jobs: 16                 # of all types on this machine

  # Which program runs each job type. It gets the job's metadata on stdin, and
  # its exit code is the outcome. A command is a list of words; there is no shell.
  handlers:
    - type: Echo                # copies the metadata to the job's messages
      command: [cat]            # on Windows: [findstr, "^"]

    # Fields take values from the metadata. examples/recipes has more like this.
    #- type: Ocr
    #  fields:
    #    - {name: scan, from: /OcrData/ImageFileName, kind: input}
    #    - {name: pdf, from: /OcrData/DocumentFileName, kind: output, extension: .pdf}
    #  command: [ocrmypdf, -v1, "{{scan}}", "{{pdf}}"]
    #  progress: {tool: ocrmypdf}
    #  cores: all               # alone on its machine; or a number, or fleet
    #  timeout: 2h
    #  memory_limit: 2GiB

  # The folders that jobs' files may lie in, and what clients call them.
  #paths:
  #  - {from: '\\files\scans', to: /mnt/scans}

# Jobs at set times.
#schedules:
#  - {name: nightly, cron: "0 2 * * *", time_zone: Europe/Berlin, type: Echo, metadata: "<Days>30</Days>"}

# A job for each file that arrives in a shared folder.
#folders:
#  - {path: /mnt/scans, type: Ocr, extensions: [.pdf, .tif], archive: /mnt/done}

# Finished jobs stay until they are deleted, unless this is set.
#retention: {days: 90, folder: history}

# During a migration: the old server, and the job types that still run there.
#legacy: {url: "http://old.example.com/LEADTOOLSJobProcessorServices", types: [Convert]}
