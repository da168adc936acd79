workerd:
  listen: :9181
  drain: 5m # raise stop_grace_period in compose.yaml with it
  paths:
    - {from: '\\files\scans', to: /scans} # the clients' share, and where it is mounted here
  handlers:
    - type: Ocr
      fields:
        - {name: scan, from: /OcrData/ImageFileName, kind: input}
        - {name: renderer, from: /OcrData/DocumentFormat, default: Text, values: {Text: txt, Pdf: pdf, Html: hocr, AltoXml: alto}}
        - {name: ending, from: /OcrData/DocumentFormat, default: Text, values: {Text: txt, Pdf: pdf, Html: html, AltoXml: xml}}
        - {name: document, from: /OcrData/DocumentFileName, kind: output, default: ., extension: ".{{ending}}"}
      command: [ocr-job, --lang, eng, "{{scan}}", "{{document}}", "{{renderer}}"]
      dir: /scans
      env: [OMP_THREAD_LIMIT=1]
