# Makes a searchable PDF of a scan or a PDF. On Debian: apt install ocrmypdf tesseract-ocr-deu
#
#   jobgate try Ocr '<OcrData><ImageFileName>\\files\scans\sample.tif</ImageFileName><DocumentFileName>\\files\scans\out</DocumentFileName></OcrData>' --config examples/recipes/ocrmypdf.yaml

workerd:
  paths:
    - {from: '\\files\scans', to: ../scans} # the clients' share, and where it is mounted here
  handlers:
    - type: Ocr
      fields:
        - {name: scan, from: /OcrData/ImageFileName, kind: input}
        - {name: pdf, from: /OcrData/DocumentFileName, kind: output, extension: .pdf}
        - {name: lang, from: /OcrData/Language, default: eng, one_of: [eng, deu]}
      # --skip-text passes pages that have text already. -v1 prints the pages, for the progress.
      command: [ocrmypdf, -v1, --skip-text, -l, "{{lang}}", "{{scan}}", "{{pdf}}"]
      progress: {tool: ocrmypdf}
