# Makes a thumbnail of a picture. On Debian: apt install imagemagick
# From version 7 on, the program is called magick.
#
#   jobgate try Thumbnail '{"file": "//files/scans/sample.tif", "to": "//files/scans/out"}' --config examples/recipes/imagemagick.yaml

workerd:
  paths:
    - {from: '\\files\scans', to: ../scans} # the clients' share, and where it is mounted here
  handlers:
    - type: Thumbnail
      fields:
        # Without content, ImageMagick would also run drawings and scripts that name other files.
        - {name: picture, from: $.file, kind: input, content: [image/jpeg, image/png, image/tiff, image/gif, image/bmp, image/webp]}
        - {name: size, from: $.size, default: small, values: {small: 160x160, large: 640x640}}
        - {name: format, from: $.format, default: jpg, one_of: [jpg, png, webp]}
        - {name: thumbnail, from: $.to, kind: output, extension: ".{{format}}"}
      command:
        - convert
        - -monitor
        - -regard-warnings # a picture that is cut short fails the job
        - -define
        - filename:literal=true # %d in a name is no pattern
        - "{{picture}}[0]"
        - -auto-orient
        - -thumbnail
        - "{{size}}>"
        - "{{thumbnail}}"
      progress: {tool: imagemagick}

# This gives each picture that is put into a folder a thumbnail, beside it in the folder done.
#folders:
#  - {path: ../scans, type: Thumbnail, stdin: '{"file": "{{path}}"}'}
