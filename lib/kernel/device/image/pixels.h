// Reads and writes one pixel. The format is the same for all work-items, so branches on it are uniform.
#pragma once

#include "../convert.h"
#include "rvx/kernel/image.h"

using namespace rvx::kernel;
using Image = const GLOBAL rvx_image *;

/// z is the slice of a 3D image, or the layer of an array.
static GLOBAL void *pixel_address(Image image, int3 at) {
  const ulong pixel_bytes = channel_count(image->channel_order) * channel_bytes(image->channel_type);
  return reinterpret_cast<GLOBAL char *>(image->data) +
         (uint(at.x) * pixel_bytes + uint(at.y) * image->row_pitch + uint(at.z) * image->slice_pitch);
}

static bool is_inside(Image image, int3 at) {
  return (uint(at.x) < image->width) & (uint(at.y) < image->height) & (uint(at.z) < image->depth * image->array_size);
}

template <typename Channel>
static uint4 load_channels(const GLOBAL void *pixel, unsigned count) {
  const auto *channels = static_cast<const GLOBAL Channel *>(pixel);
  uint4 raw = {channels[0], 0, 0, 0};
  if (count > 1)
    raw.y = channels[1];
  if (count > 2)
    raw.zw = uint2{channels[2], channels[3]};
  return raw;
}

template <typename Channel>
static void store_channels(GLOBAL void *pixel, unsigned count, uint4 raw) {
  auto *channels = static_cast<GLOBAL Channel *>(pixel);
  channels[0] = raw.x;
  if (count > 1)
    channels[1] = raw.y;
  if (count > 2) {
    channels[2] = raw.z;
    channels[3] = raw.w;
  }
}

/// The channels in the order of memory. Outside the image they are 0, which decodes to the border colour.
static uint4 load_pixel(Image image, int3 at) {
  if (!is_inside(image, at))
    return 0;
  const GLOBAL void *pixel = pixel_address(image, at);
  const unsigned count = channel_count(image->channel_order), bytes = channel_bytes(image->channel_type);
  if (bytes == 1)
    return load_channels<uchar>(pixel, count);
  return bytes == 2 ? load_channels<ushort>(pixel, count) : load_channels<uint>(pixel, count);
}

static void store_pixel(Image image, int3 at, uint4 raw) {
  if (!is_inside(image, at))
    return;
  GLOBAL void *pixel = pixel_address(image, at);
  const unsigned count = channel_count(image->channel_order), bytes = channel_bytes(image->channel_type);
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
static Color read_pixel(Image image, int3 at) {
  return to_rgba(image->channel_order, decode<Color>(image->channel_type, load_pixel(image, at)));
}

template <typename Color>
static void write_pixel(Image image, int3 at, Color color) {
  store_pixel(image, at, encode(image->channel_type, from_rgba(image->channel_order, color)));
}
