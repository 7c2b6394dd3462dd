//! Reads an image as torchvision does when Transformers is given its path.
//!
//! Transparency is dropped rather than blended, and colour profiles are ignored.

use std::io::{BufRead, Cursor, Read, Seek};

use image::codecs::gif::GifDecoder;
use image::codecs::webp::WebPDecoder;
use image::metadata::Orientation;
use image::{AnimationDecoder, DynamicImage, ImageDecoder, ImageFormat, ImageReader, RgbImage};
use zune_jpeg::JpegDecoder;
use zune_jpeg::zune_core::bytestream::{ZByteReaderTrait, ZCursor};
use zune_jpeg::zune_core::options::DecoderOptions;

use crate::media::error::{MediaError, Result};
use crate::media::picture::{Picture, Size};
use crate::media::source::{Source, unreadable};

const MAX_FILE_BYTES: u64 = 1 << 30;

/// What comes before the pixels.
struct Header {
    format: ImageFormat,
    stored: Size,
    orientation: Orientation,
}

/// The size of the image once it is upright.
pub(in crate::media) fn measure(source: &Source) -> Result<Size> {
    use Orientation::{Rotate90, Rotate90FlipH, Rotate270, Rotate270FlipH};
    if source.length() > MAX_FILE_BYTES {
        return Err(MediaError::input("the file is over the limit of 1 GiB for an image"));
    }
    let Header { stored, orientation, .. } = Header::read(&mut source.open()?)?;
    let sideways = matches!(orientation, Rotate90 | Rotate270 | Rotate90FlipH | Rotate270FlipH);
    Ok(if sideways { stored.transposed() } else { stored })
}

pub(in crate::media) fn decode(source: &Source) -> Result<Picture> {
    let mut bytes = Vec::with_capacity(source.length() as usize);
    source.open()?.take(MAX_FILE_BYTES).read_to_end(&mut bytes).map_err(unreadable)?;
    let mut reader = Cursor::new(&bytes[..]);
    let Header { format, stored, orientation } = Header::read(&mut reader)?;
    let mut image = match format {
        ImageFormat::Jpeg => decode_jpeg(&bytes, reader.position() as usize, stored)?.into(),
        ImageFormat::Gif => decode_gif(&bytes)?,
        _ => {
            DynamicImage::from_decoder(decoder(Cursor::new(&bytes), format)?).map_err(MediaError::damaged)?
        }
    };
    image.apply_orientation(orientation);
    let size = Size { width: image.width() as usize, height: image.height() as usize };
    Ok(Picture { size, rgb: image.into_rgb8().into_raw() })
}

impl Header {
    fn read(reader: &mut (impl BufRead + Seek)) -> Result<Self> {
        let format = image::guess_format(reader.fill_buf().map_err(unreadable)?).ok();
        let (stored, orientation) = match format {
            Some(ImageFormat::Jpeg) => jpeg_header(reader)?,
            Some(format @ (ImageFormat::Png | ImageFormat::WebP | ImageFormat::Gif)) => {
                other_header(reader, format)?
            }
            _ => return Err(MediaError::input("the file is not a JPEG, PNG, WebP or GIF image")),
        };
        Ok(Self { format: format.unwrap_or(ImageFormat::Jpeg), stored: stored.checked()?, orientation })
    }
}

fn other_header(reader: &mut (impl BufRead + Seek), format: ImageFormat) -> Result<(Size, Orientation)> {
    if format == ImageFormat::WebP {
        if WebPDecoder::new(&mut *reader).map_err(MediaError::damaged)?.has_animation() {
            return Err(animated());
        }
        reader.rewind().map_err(unreadable)?;
    }
    let mut decoder = decoder(reader, format)?;
    let colour = decoder.color_type();
    if colour.bytes_per_pixel() > colour.channel_count() {
        return Err(MediaError::unsupported(
            "Transformers scales a 16-bit image as if it had 8 bits, far out of the model's range; save it with 8",
        ));
    }
    // torchvision turns a PNG or a JPEG upright, but not a WebP.
    let orientation = match format {
        ImageFormat::Png => decoder.orientation().map_err(MediaError::damaged)?,
        _ => Orientation::NoTransforms,
    };
    let (width, height) = decoder.dimensions();
    Ok((Size { width: width as usize, height: height as usize }, orientation))
}

fn decoder<'a>(reader: impl BufRead + Seek + 'a, format: ImageFormat) -> Result<impl ImageDecoder + 'a> {
    ImageReader::with_format(reader, format).into_decoder().map_err(MediaError::damaged)
}

fn animated() -> MediaError {
    MediaError::input("the image is animated; give one frame of it")
}

/// The `image` crate wraps the same decoder, but reads the whole file for its header.
fn jpeg_decoder<R: ZByteReaderTrait>(reader: R) -> JpegDecoder<R> {
    let options = DecoderOptions::default().set_strict_mode(false);
    JpegDecoder::new_with_options(
        reader,
        options.set_max_width(Size::MAX_SIDE).set_max_height(Size::MAX_SIDE),
    )
}

/// Leaves the reader at the first scan.
fn jpeg_header(reader: &mut (impl BufRead + Seek)) -> Result<(Size, Orientation)> {
    let mut decoder = jpeg_decoder(reader);
    decoder.decode_headers().map_err(MediaError::damaged)?;
    let (width, height) = decoder.dimensions().unwrap_or_default();
    let orientation = decoder.exif().and_then(|exif| Orientation::from_exif_chunk(exif));
    Ok((Size { width, height }, orientation.unwrap_or(Orientation::NoTransforms)))
}

fn decode_jpeg(bytes: &[u8], first_scan: usize, size: Size) -> Result<RgbImage> {
    const END_OF_IMAGE: [u8; 2] = [0xFF, 0xD9];
    // The decoder would fill the missing rows with grey.
    if bytes.get(first_scan..).and_then(|scans| memchr::memmem::rfind(scans, &END_OF_IMAGE)).is_none() {
        return Err(MediaError::damaged("the JPEG has no end"));
    }
    let rgb = jpeg_decoder(ZCursor::new(bytes)).decode().map_err(MediaError::damaged)?;
    RgbImage::from_raw(size.width as u32, size.height as u32, rgb)
        .ok_or_else(|| MediaError::damaged("the JPEG has fewer pixels than its header says"))
}

/// Unlike the other formats, a GIF shows its background colour where it is transparent.
fn decode_gif(bytes: &[u8]) -> Result<DynamicImage> {
    let mut frames = GifDecoder::new(Cursor::new(bytes)).map_err(MediaError::damaged)?.into_frames();
    let first = frames.next().ok_or_else(|| MediaError::damaged("the GIF has no frame"))?;
    let mut image = first.map_err(MediaError::damaged)?.into_buffer();
    if frames.next().is_some_and(|second| second.is_ok()) {
        return Err(animated());
    }
    let background = match bytes.get(10..) {
        Some([flags, index, _, palette @ ..]) if flags & 0x80 != 0 => {
            palette.as_chunks().0.get(usize::from(*index))
        }
        _ => None,
    };
    let [red, green, blue] = background.copied().unwrap_or_default();
    image.pixels_mut().filter(|pixel| pixel[3] == 0).for_each(|pixel| pixel.0 = [red, green, blue, u8::MAX]);
    Ok(image.into())
}
