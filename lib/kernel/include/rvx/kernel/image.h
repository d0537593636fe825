// Images and samplers as kernels see them. The device library includes this file too.
#pragma once

#include <stdint.h>

/// What an image argument points at. It is aligned to 8 bytes, and constant during a launch.
struct rvx_image {
  uint64_t data;          ///< the device address of the first pixel, aligned to one channel
  uint64_t row_pitch;     ///< bytes
  uint64_t slice_pitch;   ///< bytes between the slices of a 3D image, or the layers of a 1D or 2D array
  uint32_t width;         ///< pixels
  uint32_t height;        ///< 1 for 1D images and their arrays
  uint32_t depth;         ///< 1 unless the image is 3D
  uint32_t array_size;    ///< 1 unless the image is an array
  uint32_t channel_order; ///< a cl_channel_order
  uint32_t channel_type;  ///< a cl_channel_type
};

namespace rvx::kernel {

/// The values are OpenCL's own.
enum ChannelOrder : uint32_t {
  order_r = 0x10B0,
  order_a = 0x10B1,
  order_rg = 0x10B2,
  order_rgba = 0x10B5,
  order_bgra = 0x10B6,
  order_argb = 0x10B7,
};

enum ChannelType : uint32_t {
  snorm_int8 = 0x10D0,
  snorm_int16 = 0x10D1,
  unorm_int8 = 0x10D2,
  unorm_int16 = 0x10D3,
  signed_int8 = 0x10D7,
  signed_int16 = 0x10D8,
  signed_int32 = 0x10D9,
  unsigned_int8 = 0x10DA,
  unsigned_int16 = 0x10DB,
  unsigned_int32 = 0x10DC,
  half_float = 0x10DD,
  single_float = 0x10DE,
};

inline constexpr ChannelOrder channel_orders[] = {order_r, order_a, order_rg, order_rgba, order_bgra, order_argb};
inline constexpr ChannelType channel_types[] = {snorm_int8,     snorm_int16,    unorm_int8,   unorm_int16,
                                                signed_int8,    signed_int16,   signed_int32, unsigned_int8,
                                                unsigned_int16, unsigned_int32, half_float,   single_float};

/// A channel order and a channel type in one word.
using Format = uint32_t;

constexpr Format format_of(uint32_t order, uint32_t type) { return type << 16 | order; }
constexpr uint32_t order_of(Format format) { return format & 0xFFFF; }
constexpr uint32_t type_of(Format format) { return format >> 16; }

constexpr unsigned channel_count(uint32_t order) {
  if (order == order_r || order == order_a)
    return 1;
  return order == order_rg ? 2 : 4;
}

constexpr unsigned channel_bytes(uint32_t type) {
  if (type == snorm_int8 || type == unorm_int8 || type == signed_int8 || type == unsigned_int8)
    return 1;
  return type == signed_int32 || type == unsigned_int32 || type == single_float ? 4 : 2;
}

/// Whether a pair from the two lists above is a format. A format works with every kind of image, for reading and for
/// writing.
constexpr bool is_supported_format(ChannelOrder order, ChannelType type) {
  return (order != order_bgra && order != order_argb) || channel_bytes(type) == 1;
}

/// The bits of a sampler word: OpenCL C's CLK_ constants.
enum SamplerBits : uint32_t {
  normalized_coordinates = 1,
  address_none = 0,
  address_clamp_to_edge = 2,
  address_clamp = 4,
  address_repeat = 6,
  address_mirrored_repeat = 8,
  address_mask = 0xE,
  filter_nearest = 0x10,
  filter_linear = 0x20,
};

/// The word for a sampler with this cl_addressing_mode and cl_filter_mode.
constexpr uint64_t sampler_word(bool normalized, uint32_t addressing_mode, uint32_t filter_mode) {
  constexpr uint32_t cl_address_none = 0x1130, cl_filter_linear = 0x1141;
  return (normalized ? normalized_coordinates : 0U) | (addressing_mode - cl_address_none) * 2 |
         (filter_mode == cl_filter_linear ? filter_linear : filter_nearest);
}

} // namespace rvx::kernel
