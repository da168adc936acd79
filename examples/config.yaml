# Runs the example jobs. With Go's bin folder in PATH, and tesseract installed:
#
#   go install ./cmd/jobgate ./examples/ocr-job
#   jobgate serve --config examples/config.yaml
#
# docs/writing-jobs.md describes both jobs. The folder recipes has jobs that need no program of their own.

workers:
  - name: "*"
    job_types:
      - {name: Ocr, max_number_of_jobs: 2, assume_hang_after: 5m, retry_delay: 5s}
      - {name: CountWords, max_number_of_jobs: 4}

workerd:
  paths:
    - {from: '\\files\scans', to: scans}
  handlers:
    # <OcrData><ImageFileName>sample.tif</ImageFileName><DocumentFormat>Text</DocumentFormat></OcrData>
    - type: Ocr
      fields:
        - {name: scan, from: /OcrData/ImageFileName, kind: input}
        - {name: renderer, from: /OcrData/DocumentFormat, default: Text, values: {Text: txt, Pdf: pdf, Html: hocr, AltoXml: alto}}
        - {name: ending, from: /OcrData/DocumentFormat, default: Text, values: {Text: txt, Pdf: pdf, Html: html, AltoXml: xml}}
        - {name: document, from: /OcrData/DocumentFileName, kind: output, default: ., extension: ".{{ending}}"}
      command: [ocr-job, --lang, eng, "{{scan}}", "{{document}}", "{{renderer}}"]
      dir: scans                  # where relative paths start
      env: [OMP_THREAD_LIMIT=1]   # a core for each job, so that jobs do not fight over them

    - type: CountWords
      command: [./count-words.sh]
