#include "item.h"
#include "vectorize/prepare/prepare.h"
#include "vectorize/vectorize.h"

#include <llvm/IR/Verifier.h>

namespace {

using namespace rvx::compiler;

struct Outcome {
  std::string remark, code;
  Size3 chunk;

  bool has(const std::string &text) const { return (remark + code).find(text) != std::string::npos; }
};

std::string text_of(const llvm::Function &function) {
  std::string text;
  llvm::raw_string_ostream(text) << function;
  return text;
}

Outcome vectorized(const std::string &body, const Size3 &local_size = {64, 1, 1}, const Target &target = {}) {
  const Item item("%i = zext i32 %x to i64\n %own = getelementptr inbounds i32, ptr addrspace(1) %p, i64 %i\n" + body);
  const std::string before = text_of(item.function());
  const Vectorized result = vectorize(item.function(), local_size, target);
  EXPECT_EQ(text_of(item.function()), before);
  EXPECT_FALSE(llvm::verifyModule(*item.function().getParent(), &llvm::errs()));
  return {result.remark, result.function ? text_of(*result.function) : "", result.chunk};
}

const std::string increment = R"(%old = load i32, ptr addrspace(1) %own
  %new = add i32 %old, %n
  store i32 %new, ptr addrspace(1) %own
  ret void)";

TEST(Chunks, FollowTheVectorLength) {
  for (const unsigned vlen : {128, 256, 512, 1024})
    EXPECT_EQ(vectorized(increment, {1024, 1, 1}, {.vlen = vlen}).chunk, (Size3{vlen / 4, 1, 1}));
  EXPECT_EQ(vectorized(increment, {64, 1, 1}, {.isa = "rv64gc", .vlen = 0}).remark,
            "no lanes: the device has no vector unit");
}

TEST(Chunks, AreMaskedOnlyWhereLanesMayBeIdle) {
  EXPECT_FALSE(vectorized(increment).has("masked"));
  EXPECT_TRUE(vectorized(increment, {61, 1, 1}).has("llvm.masked.store"));
}

TEST(Chunks, RunAlongTheDimensionThatIsContiguous) {
  const Outcome outcome = vectorized(R"(%row = mul nsw i32 %x, %n
    %index = add nsw i32 %row, %y
    %wide = sext i32 %index to i64
    %at = getelementptr inbounds i32, ptr addrspace(1) %q, i64 %wide
    store i32 %n, ptr addrspace(1) %at
    ret void)",
                                     {32, 32, 1});
  EXPECT_EQ(outcome.chunk, (Size3{1, 32, 1}));
}

TEST(Chunks, MergeRowsThatShareLoads) {
  const Outcome outcome = vectorized(R"(br label %loop
    loop: %k = phi i64 [0, %entry], [%next, %loop]
      %sum = phi i32 [0, %entry], [%more, %loop]
      %column = getelementptr inbounds [64 x i32], ptr addrspace(1) %own, i64 %k
      %b = load i32, ptr addrspace(1) %column
      %product = mul i32 %b, %y
      %more = add i32 %sum, %product
      %next = add i64 %k, 1
      %again = icmp ult i64 %next, 100
      br i1 %again, label %loop, label %done
    done: %wide_y = zext i32 %y to i64
      %at = getelementptr inbounds [64 x i32], ptr addrspace(1) %q, i64 %wide_y, i64 %i
      store i32 %more, ptr addrspace(1) %at
      ret void)",
                                     {16, 8, 1});
  EXPECT_GT(outcome.chunk[1], 1U) << outcome.remark;
}

TEST(Rows, ShareAGuardOnlyIfItCanBeComputedAtTheStart) {
  for (const std::string index : {"3", "%n"}) {
    const Item item(R"(br i1 %flag, label %in_range, label %done
      in_range: %at = getelementptr inbounds i32, ptr addrspace(1) %q, i32 )" +
                    index + R"(
        %height = load i32, ptr addrspace(1) %at, !invariant.load !{}
        %inside = icmp ult i32 %y, %height
        br i1 %inside, label %work, label %done
      work: store i32 %n, ptr addrspace(1) %p
        br label %done
      done: ret void)");
    EXPECT_EQ(lanes::merge_rows(item.function(), 1, 2), index == "3");
  }
}

TEST(PrivateMemory, IsContiguousForAnIndexThatLanesShare) {
  const Outcome outcome = vectorized(R"(%array = alloca [10 x i32]
    %element = getelementptr inbounds [10 x i32], ptr %array, i32 0, i32 %n
    store i32 %x, ptr %element
    %first = load i32, ptr %array
    store i32 %first, ptr addrspace(1) %own
    ret void)");
  EXPECT_EQ(outcome.remark, "64 lanes along x: 3 contiguous");
}

TEST(Accesses, AChoiceOfAddressesIsNoGather) {
  const Outcome outcome = vectorized(R"(%value = load i32, ptr addrspace(1) %own
    %odd = trunc i32 %value to i1
    %other = getelementptr inbounds i32, ptr addrspace(1) %q, i64 %i
    %at = select i1 %odd, ptr addrspace(1) %own, ptr addrspace(1) %other
    store i32 %n, ptr addrspace(1) %at
    ret void)");
  EXPECT_TRUE(outcome.has("3 contiguous")) << outcome.remark;
}

TEST(Accesses, CopiesOfAnIndexOnEachPathAreNoGather) {
  const Outcome outcome = vectorized(R"(%value = load i32, ptr addrspace(1) %own
    %odd = trunc i32 %value to i1
    br i1 %odd, label %one, label %other
    one: %first = add nuw i64 %i, 5
      br label %join
    other: %second = add i64 %i, 5
      br label %join
    join: %index = phi i64 [%first, %one], [%second, %other]
      store i32 %n, ptr addrspace(1) %own
      %at = getelementptr inbounds i32, ptr addrspace(1) %q, i64 %index
      store i32 %n, ptr addrspace(1) %at
      ret void)");
  EXPECT_TRUE(outcome.has("3 contiguous")) << outcome.remark;
}

TEST(Accesses, WholeRecordsAreSegments) {
  std::string body = "%record = getelementptr inbounds [3 x i32], ptr addrspace(1) %q, i64 %i\n";
  for (const std::string field : {"0", "1", "2"})
    body += "%at" + field + " = getelementptr inbounds i32, ptr addrspace(1) %record, i64 " + field +
            "\n store i32 %x, ptr addrspace(1) %at" + field + "\n";
  EXPECT_TRUE(vectorized(body + "ret void", {16, 1, 1}).has("llvm.riscv.seg3.store"));
}

TEST(Defects, LeaveTheKernelWithoutLanes) {
  const Item item(R"(store i32 %late, ptr addrspace(1) %p
    %late = add i32 %x, 1
    ret void)");
  const Vectorized result = vectorize(item.function(), {64, 1, 1}, {});
  EXPECT_EQ(result.function, nullptr);
  EXPECT_EQ(result.remark, "no lanes: internal error: Instruction does not dominate all uses!");
}

std::string swap_loop(const std::string &expected) {
  return R"(br label %loop
    loop: %seen = phi i32 [0, %entry], [%found, %loop]
      %wanted = add i32 %seen, 1
      %pair = cmpxchg ptr addrspace(1) %q, i32 )" +
         expected + R"(, i32 %wanted seq_cst seq_cst
      %found = extractvalue {i32, i1} %pair, 0
      %swapped = extractvalue {i32, i1} %pair, 1
      br i1 %swapped, label %done, label %loop
    done: )" +
         increment;
}

TEST(Waiting, ALockIsRefusedAndARetryLoopIsNot) {
  EXPECT_EQ(vectorized(swap_loop("0")).remark, "no lanes: a loop may wait for another work-item");
  EXPECT_TRUE(vectorized(swap_loop("%seen")).has("lane by lane"));
}

} // namespace
