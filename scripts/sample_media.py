"""Makes up images, video and sound. Run as a program, it writes the files in cases/media/."""

import subprocess
from pathlib import Path

import numpy as np
import soundfile
from numpy.typing import NDArray
from PIL import ExifTags, Image


def waves(random: np.random.Generator, width: int, height: int, channels: int = 3) -> NDArray[np.uint8]:
    """Smooth colours that differ in each channel and each place."""
    y, x = np.ogrid[0 : 1 : height * 1j, 0 : 1 : width * 1j]
    shapes = random.uniform(2, 9, (channels, 3))
    planes = [np.sin(across * x + phase) * np.cos(down * y - phase) for across, down, phase in shapes]
    return np.asarray(127.5 + 127 * np.stack(planes, axis=-1), dtype=np.uint8)


def scene(random: np.random.Generator, width: int, height: int, channels: int = 3) -> NDArray[np.uint8]:
    """Waves with saturated boxes and a patch of noise, on which resizers disagree the most."""
    pixels = waves(random, width, height, channels)
    for box in range(7):
        top, left = random.integers(height), random.integers(width)
        area = pixels[top : top + 1 + height // 5, left : left + 1 + width // 5]
        area[:] = random.integers(0, 256, area.shape) if box == 0 else random.choice([0, 255], channels)
    return pixels


def sound(random: np.random.Generator, samples: int, rate: int, channels: int = 1) -> NDArray[np.float64]:
    """A rising tone with overtones, over faint noise."""
    time = np.arange(samples)[:, None] / rate
    phase = 2 * np.pi * random.uniform(100, 400, channels) * (time + np.sin(3 * time) / 8)
    tone = sum(np.sin(overtone * phase) / overtone for overtone in range(1, 7))
    return np.asarray(
        0.3 * tone * (0.6 + 0.4 * np.sin(7 * time)) + random.normal(0, 0.01, (samples, channels))
    )


def write_video(path: Path, first: NDArray[np.uint8], frames: int, rate: str, *codec: str) -> None:
    """A picture that slides sideways, so that no two frames are alike."""
    height, width, _ = first.shape
    source = ["-f", "rawvideo", "-pix_fmt", "rgb24", "-s", f"{width}x{height}", "-r", rate, "-i", "-"]
    output = [*codec, "-pix_fmt", "yuv420p", "-threads", "1", "-bitexact", "-y", str(path)]
    raw = b"".join(np.roll(first, 3 * frame, axis=1).tobytes() for frame in range(frames))
    subprocess.run(["ffmpeg", "-v", "error", *source, *output], input=raw, check=True)


def turned(orientation: int) -> Image.Exif:
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = orientation
    return exif


def main() -> None:
    folder = Path(__file__).parent.parent / "cases" / "media"
    random = np.random.default_rng(0)

    def image(width: int, height: int, channels: int = 3) -> Image.Image:
        return Image.fromarray(scene(random, width, height, channels))

    image(98, 70).save(folder / "wide.png")
    image(45, 126).save(folder / "tall.png")
    image(600, 4).save(folder / "strip.png")
    image(603, 3).save(folder / "too-narrow.png")
    image(1, 1).save(folder / "dot.png")
    image(40, 30).convert("L").save(folder / "grey.png")
    image(40, 30, 4).quantize(32).save(folder / "palette.png")
    image(40, 30, 4).save(folder / "transparent.png")
    image(40, 30).save(folder / "lossless.webp", lossless=True)
    image(40, 30).quantize(32).save(folder / "transparent.gif", transparency=1, background=2)
    Image.fromarray(waves(random, 8, 8)[..., 0].astype(np.uint16) * 257).save(folder / "sixteen-bit.png")
    Image.fromarray(waves(random, 120, 64)).save(folder / "turned.jpg", exif=turned(6), quality=90)
    Image.frombytes("CMYK", (64, 48), waves(random, 64, 48, 4).tobytes()).save(
        folder / "cmyk.jpg", quality=90
    )

    write_video(folder / "odd-frames.mp4", waves(random, 96, 64), 5, "2", "-c:v", "libx264")
    write_video(folder / "four-seconds.avi", waves(random, 64, 80), 41, "10", "-c:v", "mpeg4")

    soundfile.write(folder / "mono.wav", sound(random, 12_345, 16_000), 16_000)
    soundfile.write(folder / "stereo-44k.flac", sound(random, 15_000, 44_100, 2), 44_100)
    soundfile.write(folder / "mono.mp3", sound(random, 20_000, 16_000), 16_000)
    silence = np.zeros(31 * 16_000)
    silence[:2_000] = silence[479_000:481_000] = sound(random, 2_000, 16_000)[:, 0]
    soundfile.write(folder / "over-30-seconds.flac", silence, 16_000)


if __name__ == "__main__":
    main()
