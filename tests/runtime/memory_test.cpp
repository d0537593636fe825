// Run with one device, with two, and with a device whose memory the host cannot map.
#include "fixture.h"
#include "memory/residency.h"

#include <algorithm>
#include <random>

namespace {

struct Memory : OnDevice {
  cl::CommandQueue last_device_queue() const { return {context, all_devices().back()}; }
  bool has_svm() const { return device.getInfo<CL_DEVICE_SVM_CAPABILITIES>() != 0; }

  static cl::Buffer part(cl::Buffer whole, size_t first, size_t count) {
    const cl_buffer_region region{first * 4, count * 4};
    return whole.createSubBuffer(0, CL_BUFFER_CREATE_TYPE_REGION, &region);
  }
};

TEST(Residency, AgreesWithAMaskPerByte) {
  std::mt19937 random(7);
  constexpr size_t size = 97;
  rvx::umd::Residency residency(size, 1);
  std::vector<uint64_t> model(size, 1);
  for (int step = 0; step < 5000; ++step) {
    const size_t begin = random() % (size + 1), end = begin + random() % (size + 1 - begin);
    const uint64_t device = uint64_t{1} << random() % 3;
    const bool writes = random() % 2;
    size_t covered = 0;
    residency.update(begin, end, [&](size_t from, size_t to, uint64_t holders) {
      const uint64_t changed = writes ? device : holders | device;
      for (size_t i = from; i < to; ++i, ++covered)
        EXPECT_EQ(std::exchange(model[i], changed), holders);
      return changed;
    });
    ASSERT_EQ(covered, end - begin);
    ASSERT_LE(residency.range_count(), size);
  }
  residency.update(0, size, [](size_t, size_t, uint64_t) { return 1; });
  EXPECT_EQ(residency.range_count(), 1U);
}

TEST_F(Memory, RandomCommandsOnAnyDeviceAgreeWithAModel) {
  constexpr size_t size = 1024;
  std::mt19937 random(3);
  const cl::CommandQueue queues[] = {queue, last_device_queue()};
  Ints backing = counting(size);
  const cl::Buffer buffers[] = {buffer(counting(size)),
                                cl::Buffer(context, CL_MEM_USE_HOST_PTR, size * 4, backing.data())};
  Ints models[] = {counting(size), counting(size)};
  const cl::Kernel add = adder();
  for (cl_int step = 0; step < 400; ++step) {
    const cl::CommandQueue &on = queues[random() % 2];
    const size_t which = random() % 2, first = random() % 28 * 32, count = 1 + random() % (size - first);
    const cl::Buffer target = part(buffers[which], first, count);
    const auto model = models[which].begin() + first;
    switch (random() % 5) {
    case 0:
      ASSERT_OK(on.enqueueWriteBuffer(target, CL_TRUE, 0, count * 4, counting(count, step).data()));
      std::iota(model, model + count, step);
      break;
    case 1:
      ASSERT_OK(on.enqueueFillBuffer(target, step, 0, count * 4));
      std::fill_n(model, count, step);
      break;
    case 2:
      ASSERT_OK(on.enqueueCopyBuffer(buffers[1 - which], target, 4, 0, (count - 1) * 4 + 4 * (count == 1)));
      std::copy_n(models[1 - which].begin() + 1, count - 1 + (count == 1), model);
      break;
    case 3: {
      auto *mapped =
          static_cast<cl_int *>(on.enqueueMapBuffer(target, CL_TRUE, CL_MAP_READ | CL_MAP_WRITE, 0, count * 4));
      ASSERT_TRUE(std::equal(model, model + count, mapped));
      mapped[count / 2] = model[count / 2] = -step;
      ASSERT_OK(on.enqueueUnmapMemObject(target, mapped));
      break;
    }
    default:
      launch(on, {}, add, 32, part(buffers[which], first, 32), step);
      std::for_each_n(model, 32, [&](cl_int &value) { value += step; });
    }
    ASSERT_OK(on.finish());
    if (step % 16 == 15)
      ASSERT_EQ(read(buffers[which], &queues[random() % 2]), models[which]) << "step " << step;
  }
}

TEST_F(Memory, DevicesWriteDifferentSubBuffersAtOnce) {
  const cl::Buffer whole = buffer(Ints(128, 0));
  Events done{launch(queue, {}, adder(), 64, part(whole, 0, 64), 1),
              launch(last_device_queue(), {}, adder(), 64, part(whole, 64, 64), 2)};
  ASSERT_OK(cl::Event::waitForEvents(done));
  Ints expected(128, 1);
  std::fill(expected.begin() + 64, expected.end(), 2);
  EXPECT_EQ(read(whole), expected);
}

TEST_F(Memory, ContentFollowsTheOrderOfExecutionNotOfEnqueuing) {
  const cl::Buffer value = buffer({1});
  cl::UserEvent gate(context);
  const cl::Event second =
      launch(last_device_queue(), {gate}, kernel("kernel void k(global int *p) { *p *= 10; }"), 1, value);
  launch(queue, {}, adder(), 1, value, 1).wait();
  ASSERT_OK(gate.setStatus(CL_COMPLETE));
  second.wait();
  EXPECT_EQ(read(value), Ints{20});
}

TEST_F(Memory, RectanglesGoInAndOutAndAcross) {
  const cl::Buffer first = buffer(Ints(4 * 4 * 3, 0)), second = buffer(Ints(8, 0));
  const std::array<size_t, 3> inside{4, 1, 1}, zero{}, region{8, 2, 2};
  ASSERT_OK(queue.enqueueWriteBufferRect(first, CL_TRUE, inside, zero, region, 16, 64, 0, 0, counting(8, 1).data()));
  const Ints all = read(first);
  EXPECT_EQ((Ints{all[21], all[22], all[25], all[26], all[37], all[38], all[41], all[42]}), counting(8, 1));
  EXPECT_EQ(std::accumulate(all.begin(), all.end(), 0), 36);
  ASSERT_OK(queue.enqueueCopyBufferRect(first, second, inside, zero, region, 16, 64, 0, 0));
  EXPECT_EQ(read(second), counting(8, 1));
  Ints spread(12, 0);
  ASSERT_OK(queue.enqueueReadBufferRect(first, CL_TRUE, inside, zero, region, 16, 64, 12, 0, spread.data()));
  EXPECT_EQ(spread, (Ints{1, 2, 0, 3, 4, 0, 5, 6, 0, 7, 8, 0}));
}

TEST_F(Memory, MapIsTheDevicesOwnMemoryWhereTheHostSeesIt) {
  const cl::Buffer values = buffer(counting(64));
  auto *mapped = static_cast<cl_int *>(queue.enqueueMapBuffer(values, CL_TRUE, CL_MAP_READ, 0, 256));
  launch(queue, {}, adder(), 64, values, 5).wait();
  cl_bool unified = CL_FALSE;
  ASSERT_OK(device.getInfo(CL_DEVICE_HOST_UNIFIED_MEMORY, &unified));
  EXPECT_EQ(mapped[1], unified ? 6 : 1);
  ASSERT_OK(queue.enqueueUnmapMemObject(values, mapped));
}

TEST_F(Memory, ImagesAreWrittenSampledCopiedAndMapped) {
  const cl::ImageFormat format(CL_R, CL_SIGNED_INT32);
  Ints pitched = counting(6 * 4);
  const cl::Image2D source(context, CL_MEM_READ_ONLY | CL_MEM_COPY_HOST_PTR, format, 4, 4, 24, pitched.data());
  const cl::Image2D target(context, CL_MEM_READ_WRITE, format, 4, 4);
  const cl::Kernel shift = kernel(R"(kernel void shift(read_only image2d_t in, sampler_t s, write_only image2d_t out) {
    int2 at = (int2)(get_global_id(0), get_global_id(1));
    write_imagei(out, at, read_imagei(in, s, at + (int2)(1, 0)));
  })");
  launch(last_device_queue(), {}, shift, {4, 4}, source,
         cl::Sampler(context, CL_FALSE, CL_ADDRESS_CLAMP_TO_EDGE, CL_FILTER_NEAREST), target)
      .wait();
  ASSERT_OK(queue.enqueueFillImage(target, cl_int4{{-1}}, {0, 3, 0}, {2, 1, 1}));
  const cl::Buffer packed = buffer(Ints(16));
  ASSERT_OK(queue.enqueueCopyImageToBuffer(target, packed, {0, 0, 0}, {4, 4, 1}, 0));
  EXPECT_EQ(read(packed), (Ints{1, 2, 3, 3, 7, 8, 9, 9, 13, 14, 15, 15, -1, -1, 21, 21}));
  size_t pitch = 0;
  auto *mapped =
      static_cast<cl_int *>(queue.enqueueMapImage(target, CL_TRUE, CL_MAP_READ, {1, 1, 0}, {2, 2, 1}, &pitch, nullptr));
  EXPECT_EQ((Ints{mapped[0], mapped[1], mapped[pitch / 4]}), (Ints{8, 9, 14}));
  ASSERT_OK(queue.enqueueUnmapMemObject(target, mapped));
}

TEST_F(Memory, ImagesOfABufferShareItsContent) {
  const cl::ImageFormat format(CL_R, CL_SIGNED_INT32);
  const cl::Buffer pixels = buffer(counting(96)), sums = buffer({0, 0});
  cl_int error = 0;
  const cl::Image1DBuffer line(context, CL_MEM_READ_ONLY, format, 32, part(pixels, 32, 32), &error);
  ASSERT_OK(error);
  const cl::Image2D plane(context, format, pixels, 8, 3, 128, &error);
  ASSERT_OK(error);
  launch(queue, {}, adder(), 96, pixels, 100);
  launch(queue, {}, kernel(R"(kernel void k(read_only image1d_buffer_t a, read_only image2d_t b, global int *out) {
    out[0] = read_imagei(a, 3).x;
    out[1] = read_imagei(b, (int2)(5, 2)).x;
  })"),
         1, line, plane, sums);
  EXPECT_EQ(read(sums), (Ints{135, 169}));
  ASSERT_OK(queue.enqueueFillImage(plane, cl_int4{{-1}}, {1, 1, 0}, {1, 1, 1}));
  cl_int word = 0;
  ASSERT_OK(queue.enqueueReadImage(line, CL_TRUE, {1, 0, 0}, {1, 1, 1}, 0, 0, &word));
  EXPECT_EQ(word, -1);
}

TEST_F(Memory, BadImagesGetTheSpecifiedError) {
  const auto error_of = [&](const cl::ImageFormat &format, size_t width, size_t pitch = 0) {
    cl_int error = 0;
    Ints pixels(64);
    const cl::Image2D image(context, CL_MEM_COPY_HOST_PTR, format, width, 2, pitch, pixels.data(), &error);
    return error;
  };
  EXPECT_EQ(error_of({CL_R, CL_FLOAT}, 4), CL_SUCCESS);
  EXPECT_EQ(error_of({CL_R, CL_FLOAT}, 0), CL_INVALID_IMAGE_DESCRIPTOR);
  EXPECT_EQ(error_of({CL_R, CL_FLOAT}, 4, 8), CL_INVALID_IMAGE_DESCRIPTOR);
  EXPECT_EQ(error_of({CL_R, CL_FLOAT}, 1 << 30), CL_INVALID_IMAGE_SIZE);
  EXPECT_EQ(error_of({CL_RGB, CL_UNORM_SHORT_565}, 4), CL_IMAGE_FORMAT_NOT_SUPPORTED);
  EXPECT_EQ(error_of({1, CL_FLOAT}, 4), CL_INVALID_IMAGE_FORMAT_DESCRIPTOR);
}

TEST_F(Memory, ImageLargerThanAnyAllocationIsAnAllocationFailure) {
  cl_int error = 0;
  const cl::Image3D image(context, 0, {CL_RGBA, CL_FLOAT}, 2048, 2048, 2048, 0, 0, nullptr, &error);
  EXPECT_EQ(error, CL_MEM_OBJECT_ALLOCATION_FAILURE);
}

TEST_F(Memory, KernelFollowsAListBuiltOnTheHostInSvm) {
  struct Node {
    Node *next;
    cl_int value;
  };
  const auto allocate = [&] {
    return static_cast<Node *>(
        clSVMAlloc(context(), CL_MEM_SVM_FINE_GRAIN_BUFFER | CL_MEM_SVM_ATOMICS, sizeof(Node), 0));
  };
  if (!has_svm()) {
    EXPECT_EQ(allocate(), nullptr);
    return;
  }
  Node *head = nullptr;
  for (cl_int value = 1; value <= 20; ++value)
    head = new (allocate()) Node{head, value};
  const cl::Kernel walk = kernel(R"(typedef struct Node { global struct Node *next; int value; } Node;
    kernel void walk(global Node *head) {
      for (global Node *node = head->next; node; node = node->next)
        atomic_add(&head->value, node->value);
    })");
  ASSERT_OK(
      cl::Event::waitForEvents({launch(queue, {}, walk, 16, head), launch(last_device_queue(), {}, walk, 16, head)}));
  EXPECT_EQ(head->value, 20 + 32 * 190);
  while (head)
    clSVMFree(context(), std::exchange(head, head->next));
}

TEST_F(Memory, RunningOutIsAnErrorAndFreeingRecovers) {
  const cl::Context alone(device);
  const size_t size = device.getInfo<CL_DEVICE_MAX_MEM_ALLOC_SIZE>();
  cl_int error = 0;
  const cl::Buffer too_large(alone, 0, size + 1, nullptr, &error);
  EXPECT_EQ(error, CL_INVALID_BUFFER_SIZE);
  for (int round = 0; round < 2; ++round) {
    std::vector<cl::Buffer> held;
    for (error = CL_SUCCESS; error == CL_SUCCESS && held.size() < 64;)
      held.emplace_back(alone, 0, size / 2, nullptr, &error);
    EXPECT_EQ(error, CL_MEM_OBJECT_ALLOCATION_FAILURE);
    EXPECT_GE(held.size(), device.getInfo<CL_DEVICE_GLOBAL_MEM_SIZE>() / (size / 2) - 1);
  }
}

TEST_F(Memory, NoContextSeesAnothersOldData) {
  constexpr size_t size = 1 << 16;
  for (int round = 0; round < 4; ++round) {
    const cl::Context other(device);
    const cl::CommandQueue on(other, device);
    const cl::Buffer fresh(other, 0, size * 4);
    EXPECT_EQ(read(fresh, &on), Ints(size, 0));
    ASSERT_OK(on.enqueueFillBuffer(fresh, 0x5EC12E7, 0, size * 4));
    ASSERT_OK(on.finish());
  }
}

} // namespace
