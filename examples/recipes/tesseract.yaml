# Reads the text of a scan. On Debian: apt install tesseract-ocr
#
#   jobgate try Text '\\files\scans\sample.tif' --config examples/recipes/tesseract.yaml
#
# At a damaged page of a TIFF file, tesseract stops and still exits with 0. Where such
# files occur, use ocrmypdf.yaml or examples/ocr-job, which both fail the job.

workerd:
  paths:
    - {from: '\\files\scans', to: ../scans} # the clients' share, and where it is mounted here
  handlers:
    # Writes the kind of document that the client asks for.
    - type: Ocr
      fields:
        # Without content, tesseract would take a text file for a list of other files to read.
        - {name: scan, from: /OcrData/ImageFileName, kind: input, content: [image/tiff, image/png, image/jpeg, image/gif, image/bmp]}
        - {name: renderer, from: /OcrData/DocumentFormat, default: Pdf, values: {Text: txt, Pdf: pdf, Html: hocr, AltoXml: alto}}
        - {name: ending, from: /OcrData/DocumentFormat, default: Pdf, values: {Text: txt, Pdf: pdf, Html: hocr, AltoXml: xml}}
        - {name: document, from: /OcrData/DocumentFileName, kind: output, extension: ".{{ending}}"}
      # tesseract adds the extension itself.
      command: [tesseract, "{{scan}}", "{{document.base}}", "{{renderer}}"]
      env: [OMP_THREAD_LIMIT=1] # a core for each job, so that jobs do not fight over them
      progress: {tool: tesseract}

    # The metadata is a path, and the text is the job's result.
    - type: Text
      fields:
        - {name: scan, kind: input, content: [image/tiff, image/png, image/jpeg, image/gif, image/bmp]}
      command: [tesseract, "{{scan}}", stdout]
      env: [OMP_THREAD_LIMIT=1]
      progress: {tool: tesseract}
      result: stdout
