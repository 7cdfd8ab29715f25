# The terminal's own colours. With `cursor: default` the cursor row is in reverse video.
background: default
foreground: default
surface: default
cursor: default
border: bright_black
muted: default
accent: bright_blue
passed: green
running: cyan
warning: yellow
failed: bright_red
literal: magenta
