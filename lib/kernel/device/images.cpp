// The image built-ins. C++ has no image or sampler types, so these symbols are spelled out.
#include "image/sampling.h"

using Sampler = const CONSTANT void *;

/// Defines a function under an exact symbol. Its C++ name only has to be unique.
#define SYMBOL(Result, symbol, parameters) NUMBERED_SYMBOL(__COUNTER__, Result, symbol, parameters)
#define NUMBERED_SYMBOL(number, ...) NAMED_SYMBOL(number, __VA_ARGS__)
#define NAMED_SYMBOL(number, Result, symbol, parameters)                                                               \
  Result function_##number parameters asm(symbol);                                                                     \
  Result function_##number parameters

template <bool layered, typename Coordinates>
static Vector<Element<Coordinates>, 3> position(Coordinates at) {
  if constexpr (lanes<Coordinates> == 1)
    return {at, 0, 0};
  else if constexpr (lanes<Coordinates> == 4)
    return at.xyz;
  else if constexpr (layered)
    return {at.x, 0, at.y};
  else
    return {at.x, at.y, 0};
}

template <bool layered>
static int3 pixel_at(Image image, auto coordinates) {
  int3 at = position<layered>(coordinates);
  if constexpr (layered)
    at.z = layer_index(image, at.z);
  return at;
}

// `type` is the image type's code without its access, N the lanes of its coordinates, and `vector` their code's start.
// `color` is the code of the colour in write_image.

#define READ(Color, letter, type, N, vector, layered)                                                                  \
  SYMBOL(Color, "_Z" letter type vector "i", (Image image, int##N at)) {                                               \
    return cast<Color>(deferred::read_pixel<Working<Color>>(format_of(image), image, pixel_at<layered>(image, at)));   \
  }

#define WRITE(Color, letter, color, type, N, vector, layered)                                                          \
  SYMBOL(void, "_Z" letter type vector "i" color, (Image image, int##N at, Color value)) {                             \
    deferred::write_pixel(format_of(image), image, pixel_at<layered>(image, at), cast<Working<Color>>(value));         \
  }

#define SAMPLE(Color, letter, T, code, type, N, vector, layered, dimensions)                                           \
  SYMBOL(Color, "_Z" letter type "_ro11ocl_sampler" vector code, (Image image, Sampler sampler, T##N at)) {            \
    return cast<Color>(deferred::sample<Working<Color>, dimensions>(                                                   \
        format_of(image), image, reinterpret_cast<ulong>(sampler), position<layered>(at)));                            \
  }

#define READS(...)                                                                                                     \
  READ(float4, "11read_imagef", __VA_ARGS__)                                                                           \
  READ(half4, "11read_imageh", __VA_ARGS__)                                                                            \
  READ(int4, "11read_imagei", __VA_ARGS__)                                                                             \
  READ(uint4, "12read_imageui", __VA_ARGS__)

#define WRITES(int4_code, ...)                                                                                         \
  WRITE(float4, "12write_imagef", "Dv4_f", __VA_ARGS__)                                                                \
  WRITE(half4, "12write_imageh", "Dv4_Dh", __VA_ARGS__)                                                                \
  WRITE(int4, "12write_imagei", int4_code, __VA_ARGS__)                                                                \
  WRITE(uint4, "13write_imageui", "Dv4_j", __VA_ARGS__)

#define SAMPLES_AT(...)                                                                                                \
  SAMPLE(float4, "11read_imagef", __VA_ARGS__)                                                                         \
  SAMPLE(half4, "11read_imageh", __VA_ARGS__)                                                                          \
  SAMPLE(int4, "11read_imagei", __VA_ARGS__)                                                                           \
  SAMPLE(uint4, "12read_imageui", __VA_ARGS__)
#define SAMPLES(...) SAMPLES_AT(int, "i", __VA_ARGS__) SAMPLES_AT(float, "f", __VA_ARGS__)

#define QUERY(Result, name, type, ...)                                                                                 \
  SYMBOL(Result, "_Z" name type "_ro", (Image image)) { return __VA_ARGS__; }                                          \
  SYMBOL(Result, "_Z" name type "_wo", (Image image)) { return __VA_ARGS__; }                                          \
  SYMBOL(Result, "_Z" name type "_rw", (Image image)) { return __VA_ARGS__; }

#define IMAGE(type, int4_code, ...)                                                                                    \
  READS(type "_ro", __VA_ARGS__)                                                                                       \
  READS(type "_rw", __VA_ARGS__)                                                                                       \
  WRITES(int4_code, type "_wo", __VA_ARGS__)                                                                           \
  WRITES(int4_code, type "_rw", __VA_ARGS__)                                                                           \
  QUERY(int, "15get_image_width", type, image->width)                                                                  \
  QUERY(int, "23get_image_channel_order", type, image->channel_order)                                                  \
  QUERY(int, "27get_image_channel_data_type", type, image->channel_type)

#define SAMPLED_IMAGE(type, int4_code, N, vector, layered, dimensions)                                                 \
  IMAGE(type, int4_code, N, vector, layered) SAMPLES(type, N, vector, layered, dimensions)

#define IMAGE_1D_ARRAY "20ocl_image1d_array"
#define IMAGE_2D "14ocl_image2d"
#define IMAGE_2D_ARRAY "20ocl_image2d_array"
#define IMAGE_3D "14ocl_image3d"

IMAGE("21ocl_image1d_buffer", "Dv4_i", , "", false)
SAMPLED_IMAGE("14ocl_image1d", "Dv4_i", , "", false, 1)
SAMPLED_IMAGE(IMAGE_1D_ARRAY, "Dv4_i", 2, "Dv2_", true, 1)
SAMPLED_IMAGE(IMAGE_2D, "Dv4_i", 2, "Dv2_", false, 2)
SAMPLED_IMAGE(IMAGE_2D_ARRAY, "S0_", 4, "Dv4_", true, 2)
SAMPLED_IMAGE(IMAGE_3D, "S0_", 4, "Dv4_", false, 3)

QUERY(int, "16get_image_height", IMAGE_2D, image->height)
QUERY(int, "16get_image_height", IMAGE_2D_ARRAY, image->height)
QUERY(int, "16get_image_height", IMAGE_3D, image->height)
QUERY(int, "15get_image_depth", IMAGE_3D, image->depth)
QUERY(ulong, "20get_image_array_size", IMAGE_1D_ARRAY, image->array_size)
QUERY(ulong, "20get_image_array_size", IMAGE_2D_ARRAY, image->array_size)
QUERY(int2, "13get_image_dim", IMAGE_2D, as<int2>(uint2{image->width, image->height}))
QUERY(int2, "13get_image_dim", IMAGE_2D_ARRAY, as<int2>(uint2{image->width, image->height}))
QUERY(int4, "13get_image_dim", IMAGE_3D, as<int4>(uint4{image->width, image->height, image->depth, 0}))
