# Converts a video to MP4. On Debian: apt install ffmpeg
#
#   jobgate try Multimedia '<MultimediaData><SourceFile>\\files\scans\talk.avi</SourceFile><TargetFile>\\files\scans\out</TargetFile></MultimediaData>' --config examples/recipes/ffmpeg.yaml

workerd:
  paths:
    - {from: '\\files\scans', to: ../scans} # the clients' share, and where it is mounted here
  handlers:
    - type: Multimedia
      fields:
        - {name: source, from: /MultimediaData/SourceFile, kind: input}
        - {name: target, from: /MultimediaData/TargetFile, kind: output, extension: .mp4}
        # List here the profiles that your clients send. Each stands for the most lines of the picture.
        - {name: lines, from: /MultimediaData/ProfileName, default: HD, values: {Mobile: 360, HD: 720, FullHD: 1080}}
      command:
        - ffmpeg
        - -nostdin
        - -hide_banner
        - -xerror # a damaged source fails the job, and does not give half a video
        # No playlists, through which a client could have other files read.
        - -format_whitelist
        - asf,avi,dv,flv,matroska,mov,mpeg,mpegts,mxf,ogg
        - -i
        - "{{source}}"
        - -vf
        - "scale=-2:'2*trunc(min(ih,{{lines}})/2)',format=yuv420p"
        - -movflags
        - +faststart
        - "{{target}}"
      progress: {tool: ffmpeg}
