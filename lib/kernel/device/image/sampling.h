// Addressing and filtering, as the OpenCL specification's section on them defines.
#pragma once

#include "pixels.h"

/// The two pixels that a coordinate lies between along one axis, and the weight of the second.
struct Span {
  int first, second;
  float weight;
};

static int to_index(float x) { return saturate<int>(math::floor(x)); }

/// With CLK_ADDRESS_CLAMP an index may stay outside the image, where it reads the border.
static int limit_index(uint sampler, int index, int size) {
  return (sampler & address_mask) == address_clamp ? index : clamped(index, 0, size - 1);
}

/// With CLK_ADDRESS_REPEAT only coordinates that OpenCL leaves undefined lead outside, but those must not fault either.
static bool may_leave_image(uint sampler) {
  return (sampler & address_mask) == address_clamp || (sampler & address_mask) == address_repeat;
}

/// A coordinate in pixels, with repetition undone.
static float unnormalize(uint sampler, float s, int size) {
  if (!(sampler & normalized_coordinates))
    return s;
  if ((sampler & address_mask) == address_repeat)
    s -= math::floor(s);
  else if ((sampler & address_mask) == address_mirrored_repeat)
    s = math::fabs(s - 2 * math::rint(s / 2));
  return s * static_cast<float>(size);
}

static int wrap_index(uint sampler, int index, int size) {
  if ((sampler & address_mask) == address_repeat)
    return index < 0 ? index + size : (index >= size ? index - size : index);
  return limit_index(sampler, index, size);
}

static int nearest_index(uint sampler, int index, int size) { return limit_index(sampler, index, size); }

static int nearest_index(uint sampler, float s, int size) {
  return wrap_index(sampler, to_index(unnormalize(sampler, s, size)), size);
}

static Span linear_span(uint sampler, float s, int size) {
  const float u = clamped(unnormalize(sampler, s, size) - 0.5f, -0x1p30f, 0x1p30f);
  const int index = to_index(u);
  return {wrap_index(sampler, index, size), wrap_index(sampler, index + 1, size), u - math::floor(u)};
}

static int layer_index(Image image, int layer) { return clamped(layer, 0, static_cast<int>(image->array_size) - 1); }
static int layer_index(Image image, float layer) { return layer_index(image, saturate<int>(math::rint(layer))); }

// Below, `at` holds x and y, then z for three dimensions or else the layer. Axes that the image lacks are 0.

template <int dimensions, typename Position>
static int3 nearest_pixel(Image image, uint sampler, Position at) {
  return {nearest_index(sampler, at.x, image->width), dimensions > 1 ? nearest_index(sampler, at.y, image->height) : 0,
          dimensions > 2 ? nearest_index(sampler, at.z, image->depth) : layer_index(image, at.z)};
}

template <int dimensions>
static float4 interpolate(Format format, Image image, uint sampler, float3 at) {
  const Span x = linear_span(sampler, at.x, image->width);
  const Span y = dimensions > 1 ? linear_span(sampler, at.y, image->height) : Span{};
  const Span z = dimensions > 2 ? linear_span(sampler, at.z, image->depth) : Span{layer_index(image, at.z)};
  const auto weight = [](Span span, bool second) { return second ? span.weight : 1 - span.weight; };
  float4 sum = 0;
#pragma unroll
  for (int corner = 0; corner < 1 << dimensions; ++corner) {
    const int3 pixel = {corner & 1 ? x.second : x.first, corner & 2 ? y.second : y.first,
                        corner & 4 ? z.second : z.first};
    const float share = weight(x, corner & 1) * weight(y, corner & 2) * weight(z, corner & 4);
    const uint4 raw = load_pixel(format, image, pixel, may_leave_image(sampler));
    sum = __builtin_elementwise_fma(decode<float4>(type_of(format), raw), float4(share), sum);
  }
  return to_rgba(order_of(format), sum);
}

namespace deferred {

template <typename Color, int dimensions, typename Position>
DEFERRED static Color sample(Format format, Image image, uint sampler, Position at) {
  if constexpr (is_real<Color> && is_real<Position>)
    if (sampler & filter_linear)
      return interpolate<dimensions>(format, image, sampler, at);
  return ::read_pixel<Color>(format, image, nearest_pixel<dimensions>(image, sampler, at), may_leave_image(sampler));
}

} // namespace deferred
