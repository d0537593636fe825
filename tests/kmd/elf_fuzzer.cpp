#include "elf_image.h"
#include "error.h"
#include "rvx_protocol.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  using namespace rvx::kmd;
  try {
    const ElfImage image(std::as_bytes(std::span(data, size)));
    if (image.bytes() > 1 << 20)
      return 0;
    std::vector<std::byte> memory(image.bytes());
    image.load(memory.data(), 0x10000);
    for (const ElfImage::Segment &segment : image.segments())
      redirect_csr_reads(std::span(memory).subspan(segment.offset, segment.content.size()), 0xf14,
                         RVX_CSR_HART_ID_ALIAS);
  } catch (const Error &) {
    return 0;
  }
  return 0;
}
