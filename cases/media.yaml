# yaml-language-server: $schema=schema.json
# Media through the real processors. scripts/sample_media.py makes the files.
version: 1
models: [smolvlm, smolvlm2, qwen2-vl, qwen2.5-vl, gemma3-vision]

anchors:
  - &ask {type: text, text: "What is this?"}
  - &reply {role: assistant, content: [{type: text, text: Waves of colour.}]}
  - &wide {type: image, path: media/wide.png}
  - &tall {type: image, path: media/tall.png}
  - &clip {type: video, path: media/odd-frames.mp4}
  - &long-clip {type: video, path: media/four-seconds.avi}
  - &tone {type: audio, path: media/mono.wav}
  - &video-models [qwen2-vl, qwen2.5-vl]
  - &light-models [smolvlm2, qwen2-vl]

cases:
  - name: one-image
    features: true
    messages:
      - {role: user, content: [*wide, *ask]}
    toggles:
      add_generation_prompt: [false, true]

  - name: images-over-turns
    about: Each expansion moves the masks of the turns after it.
    features: true
    messages:
      - {role: user, content: [*wide, {type: text, text: "Ça, ou 这个?"}, *tall]}
      - *reply
      - {role: user, content: [*ask, *wide]}
      - *reply

  - name: image-in-a-reply
    features: true
    messages:
      - {role: user, content: [{type: text, text: Draw waves.}]}
      - {role: assistant, content: [*tall, {type: text, text: Here.}]}

  - name: extreme-shapes
    features: true
    messages:
      - role: user
        content: [{type: image, path: media/strip.png}, {type: image, path: media/dot.png}, *ask]
      - *reply

  - name: too-narrow
    about: Qwen2-VL refuses an aspect ratio over 200.
    features: true
    messages:
      - {role: user, content: [{type: image, path: media/too-narrow.png}, *ask]}

  - name: no-media
    features: true
    models: [smolvlm, smolvlm2, qwen2-vl, qwen2.5-vl, gemma3-vision, qwen2-audio]
    messages:
      - {role: user, content: [*ask]}
      - *reply

  - name: every-spelling
    features: true
    models: *light-models
    messages:
      - role: user
        content:
          - {type: image, image: media/wide.png}
          - {type: image, url: media/tall.png}
          - {type: image_url, image_url: {url: media/strip.png}}
          - {type: image_url, image_url: "data:image/png;base64,iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAIAAACQd1PeAAAADElEQVR4nGP4z8AAAAMBAQDJ/pLvAAAAAElFTkSuQmCC"}
          - {type: image, base64: iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAIAAACQd1PeAAAADElEQVR4nGP4z8AAAAMBAQDJ/pLvAAAAAElFTkSuQmCC}
      - *reply

  - name: colour-modes
    features: true
    models: *light-models
    messages:
      - role: user
        content:
          - {type: image, path: media/grey.png}
          - {type: image, path: media/palette.png}
          - {type: image, path: media/transparent.png}
          - {type: image, path: media/transparent.gif}
          - {type: image, path: media/lossless.webp}

  - name: exif-rotation
    features: true
    models: *light-models
    messages:
      - {role: user, content: [{type: image, path: media/turned.jpg}]}

  - name: cmyk
    features: true
    models: *light-models
    messages:
      - {role: user, content: [{type: image, path: media/cmyk.jpg}]}

  - name: imitated-placeholder
    features: true
    messages:
      - {role: user, content: [*wide, {type: text, text: "<image> <|image_pad|> <start_of_image>"}]}

  - name: video
    about: Without sampling, the last of five frames is doubled.
    features: true
    models: *video-models
    messages:
      - {role: user, content: [*clip, *ask]}
      - *reply

  - name: videos-among-images
    features: true
    models: *video-models
    messages:
      - {role: user, content: [*long-clip, *wide, *ask]}
      - *reply
      - {role: user, content: [*tall, *ask, *clip]}
      - *reply

  - name: frames-by-rate
    features: true
    models: *video-models
    messages:
      - {role: user, content: [*long-clip, *ask]}
    toggles:
      fps: [0.5, 3]

  - name: frames-by-count
    features: true
    models: [qwen2-vl]
    messages:
      - {role: user, content: [*long-clip, *ask]}
    toggles:
      num_frames: [7, 50]

  - name: sounds-over-turns
    features: true
    models: [qwen2-audio]
    messages:
      - {role: user, content: [*tone, *ask, {type: audio, audio: media/mono.mp3}]}
      - *reply
      - {role: user, content: [*ask, *tone]}
      - *reply

  - name: stereo-resampled
    features: true
    models: [qwen2-audio]
    messages:
      - {role: user, content: [{type: audio, path: media/stereo-44k.flac}, *ask]}
      - *reply

  - name: sound-over-30-seconds
    features: true
    models: [qwen2-audio]
    messages:
      - {role: user, content: [{type: audio, path: media/over-30-seconds.flac}, *ask]}
      - *reply
