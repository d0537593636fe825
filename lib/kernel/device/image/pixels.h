// Reads and writes one pixel. The format is mostly a constant by the time that this is inlined. If not, it is the same
// for all work-items, so branches on it are uniform.
#pragma once

#include "../convert.h"
#include "../unaligned.h"
#include "rvx/kernel/image.h"

using namespace rvx::kernel;
using Image = const GLOBAL rvx_image *;

static Format format_of(Image image) { return format_of(image->channel_order, image->channel_type); }

/// z is the slice of a 3D image, or the layer of an array.
static GLOBAL void *pixel_address(Format format, Image image, int3 at) {
  const ulong pixel_bytes = channel_count(order_of(format)) * channel_bytes(type_of(format));
  return reinterpret_cast<GLOBAL char *>(image->data) +
         (uint(at.y) * image->row_pitch + uint(at.z) * image->slice_pitch) + uint(at.x) * pixel_bytes;
}

// The test of z for 0 adds nothing, but lets the rest fold for an image that has neither slices nor layers.
static bool is_inside(Image image, int3 at) {
  return (uint(at.x) < image->width) & (uint(at.y) < image->height) &
         ((at.z == 0) | (uint(at.z) < image->depth * image->array_size));
}

template <typename Channel>
static uint4 load_channels(const GLOBAL void *pixel, unsigned count) {
  using Two = Vector<Channel, 2>;
  using Four = Vector<Channel, 4>;
  if (count == 4)
    return cast<uint4>(*static_cast<const GLOBAL typename Unaligned<Four>::Type *>(pixel));
  uint4 raw = 0;
  if (count == 2)
    raw.xy = cast<uint2>(*static_cast<const GLOBAL typename Unaligned<Two>::Type *>(pixel));
  else
    raw.x = *static_cast<const GLOBAL Channel *>(pixel);
  return raw;
}

template <typename Channel>
static void store_channels(GLOBAL void *pixel, unsigned count, uint4 raw) {
  using Two = Vector<Channel, 2>;
  using Four = Vector<Channel, 4>;
  if (count == 4)
    *static_cast<GLOBAL typename Unaligned<Four>::Type *>(pixel) = cast<Four>(raw);
  else if (count == 2)
    *static_cast<GLOBAL typename Unaligned<Two>::Type *>(pixel) = cast<Two>(uint2{raw.xy});
  else
    *static_cast<GLOBAL Channel *>(pixel) = raw.x;
}

/// The channels in the order of memory. Outside the image they are 0, which decodes to the border colour.
static uint4 load_pixel(Format format, Image image, int3 at, bool may_be_outside) {
  if (may_be_outside && !is_inside(image, at))
    return 0;
  const GLOBAL void *pixel = pixel_address(format, image, at);
  const unsigned count = channel_count(order_of(format)), bytes = channel_bytes(type_of(format));
  if (bytes == 1)
    return load_channels<uchar>(pixel, count);
  return bytes == 2 ? load_channels<ushort>(pixel, count) : load_channels<uint>(pixel, count);
}

static void store_pixel(Format format, Image image, int3 at, uint4 raw) {
  if (!is_inside(image, at))
    return;
  GLOBAL void *pixel = pixel_address(format, image, at);
  const unsigned count = channel_count(order_of(format)), bytes = channel_bytes(type_of(format));
  if (bytes == 1)
    store_channels<uchar>(pixel, count, raw);
  else if (bytes == 2)
    store_channels<ushort>(pixel, count, raw);
  else
    store_channels<uint>(pixel, count, raw);
}

static uint unused_bits(uint type) { return 32 - 8 * channel_bytes(type); }
static uint largest_unsigned(uint type) { return ~0U >> unused_bits(type); }
static int largest_signed(uint type) { return static_cast<int>(largest_unsigned(type) >> 1); }
static bool is_unorm(uint type) { return type == unorm_int8 || type == unorm_int16; }

template <typename Color>
static Color decode(uint type, uint4 raw) {
  if constexpr (is_real<Color>) {
    if (type == single_float)
      return as<float4>(raw);
    if (type == half_float)
      return from_half_bits(cast<ushort4>(raw));
    if (is_unorm(type))
      return cast<float4>(raw) * (type == unorm_int8 ? 1.0f / 255 : 1.0f / 65535);
    const float unit = type == snorm_int8 ? 1.0f / 127 : 1.0f / 32767;
    return greater(cast<float4>(decode<int4>(type, raw)) * unit, float4(-1));
  } else {
    return as<Color>(raw << unused_bits(type)) >> unused_bits(type);
  }
}

static uint4 encode(uint type, uint4 color) { return lesser(color, uint4(largest_unsigned(type))); }

static uint4 encode(uint type, int4 color) {
  return as<uint4>(clamped(color, int4(~largest_signed(type)), int4(largest_signed(type))));
}

static uint4 encode(uint type, float4 color) {
  if (type == single_float)
    return as<uint4>(color);
  if (type == half_float)
    return cast<uint4>(to_half_bits<Rounding::ToEven>(color));
  const int largest = is_unorm(type) ? static_cast<int>(largest_unsigned(type)) : largest_signed(type);
  const int4 scaled = saturate<int4>(math::rint(color * static_cast<float>(largest)));
  return as<uint4>(clamped(scaled, int4(is_unorm(type) ? 0 : ~largest), int4(largest)));
}

template <typename Color>
static Color to_rgba(uint order, Color stored) {
  switch (order) {
  case order_rgba:
    return stored;
  case order_bgra:
    return stored.zyxw;
  case order_argb:
    return stored.yzwx;
  case order_a:
    return {0, 0, 0, stored.x};
  default:
    return {stored.x, stored.y, 0, 1};
  }
}

template <typename Color>
static Color from_rgba(uint order, Color color) {
  if (order == order_bgra)
    return color.zyxw;
  return order == order_argb || order == order_a ? color.wxyz : color;
}

template <typename Color>
static Color read_pixel(Format format, Image image, int3 at, bool may_be_outside) {
  return to_rgba(order_of(format), decode<Color>(type_of(format), load_pixel(format, image, at, may_be_outside)));
}

namespace deferred {

template <typename Color>
DEFERRED static Color read_pixel(Format format, Image image, int3 at) {
  return ::read_pixel<Color>(format, image, at, true);
}

template <typename Color>
DEFERRED static void write_pixel(Format format, Image image, int3 at, Color color) {
  store_pixel(format, image, at, encode(type_of(format), from_rgba(order_of(format), color)));
}

} // namespace deferred
