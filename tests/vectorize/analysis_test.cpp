#include "item.h"
#include "vectorize/analysis/fields.h"

namespace {

using namespace rvx::compiler::lanes;

struct Analysed : Item {
  explicit Analysed(const std::string &body, const Chunk &chunk = {{64, 4, 1}, {16, 1, 1}, 16},
                    const Machine &machine = {})
      : Item(body), order(function()), shapes(order, chunk, machine) {}

  /// "uniform", "varying", the stride, or "?" for one known only at run time; with " if" when it needs a guard.
  std::string shape(llvm::StringRef name) const {
    const Shape found = shapes[get(name)];
    if (found.is_uniform() || !found.is_affine())
      return found.is_uniform() ? "uniform" : "varying";
    return (found.stride ? std::to_string(*found.stride) : "?") + (found.guarded ? " if" : "");
  }

  unsigned node(llvm::StringRef block) const { return order.index_of(get<llvm::BasicBlock>(block)); }
  const Divergence::Step &step(llvm::StringRef block) const { return shapes.divergence()[node(block)]; }
  bool is_divergent(llvm::StringRef header) const { return shapes.divergence().is_divergent(order[node(header)].loop); }
  Form form(llvm::StringRef name) const { return form_of(*get(name), shapes); }

  BlockOrder order;
  Shapes shapes;
};

std::string shape_of(const std::string &code) { return Analysed(code + "\n ret void").shape("v"); }

TEST(Strides, FollowArithmetic) {
  EXPECT_EQ(shape_of("%v = mul i32 %y, %n"), "uniform");
  EXPECT_EQ(shape_of("%v = add i32 %x, %n"), "1");
  EXPECT_EQ(shape_of("%a = mul i32 %x, 3  %v = sub i32 %n, %a"), "-3");
  EXPECT_EQ(shape_of("%v = mul i32 %x, %n"), "?");
  EXPECT_EQ(shape_of("%v = mul i32 %x, %x"), "varying");
  EXPECT_EQ(shape_of("%v = xor i32 %x, -1"), "-1");
}

TEST(Strides, UseTheAlignmentOfTheFirstLane) {
  EXPECT_EQ(shape_of("%v = lshr i32 %x, 4"), "uniform");
  EXPECT_EQ(shape_of("%v = and i32 %x, 31"), "1");
  EXPECT_EQ(shape_of("%v = and i32 %x, 7"), "varying");
  EXPECT_EQ(shape_of("%v = xor i32 %x, 1"), "varying");
  EXPECT_EQ(shape_of("%a = add i32 %x, %n  %v = and i32 %a, 31"), "1 if");
}

TEST(Strides, AreGuardedWhereTheyCannotBeProved) {
  EXPECT_EQ(shape_of("%v = urem i32 %x, %n"), "1 if");
  EXPECT_EQ(shape_of("%v = sdiv i32 %x, %n"), "0 if");
  EXPECT_EQ(shape_of("%v = udiv i32 %x, 3"), "varying");
  EXPECT_EQ(shape_of("%v = call i32 @llvm.smin.i32(i32 %x, i32 %n)"), "1 if");
  EXPECT_EQ(shape_of("%a = add nsw i32 %x, %n  %v = sext i32 %a to i64"), "1");
  EXPECT_EQ(shape_of("%a = add nsw i32 %x, %n  %v = zext i32 %a to i64"), "1 if");
}

TEST(Strides, AnIndexCannotWrapWithinASmallBuffer) {
  const std::string code = R"(%a = add i32 %x, %n
    %i = zext i32 %a to i64
    %byte = getelementptr inbounds i8, ptr addrspace(1) %p, i64 %i
    %word = getelementptr inbounds i32, ptr addrspace(1) %p, i64 %i
    %loose = getelementptr i32, ptr addrspace(1) %p, i64 %i
    ret void)";
  const Analysed item(code, {{64, 1, 1}, {16, 1, 1}, 16}, {.max_buffer_bytes = uint64_t{4} << 30});
  EXPECT_EQ(item.shape("byte"), "1 if");
  EXPECT_EQ(item.shape("word"), "4");
  EXPECT_EQ(item.shape("loose"), "4 if");
}

TEST(Strides, DependOnHowLanesAreLaidOut) {
  const Analysed along_y("ret void", {{4, 16, 1}, {1, 16, 1}, 16}), box("ret void", {{4, 16, 1}, {4, 4, 1}, 16});
  EXPECT_EQ(along_y.shape("x") + along_y.shape("y"), "uniform1");
  EXPECT_EQ(box.shape("x") + box.shape("y"), "varyingvarying");
}

std::string diamond(const std::string &condition) {
  return "%low = icmp slt i32 %x, %n\n br i1 " + condition + R"(, label %then, label %else
    then: br i1 %flag, label %inner, label %inner_join
    inner: br label %inner_join
    inner_join: %kept = phi i32 [1, %then], [2, %inner]
      br label %join
    else: br label %join
    join: %v = phi i32 [%kept, %inner_join], [3, %else]
      ret void)";
}

TEST(Divergence, AUniformBranchNeedsNoMask) {
  const Analysed item(diamond("%flag"));
  EXPECT_EQ(item.shape("v"), "uniform");
  for (const char *block : {"then", "else", "inner", "join"})
    EXPECT_EQ(item.step(block).mask_owner, 0U) << block;
}

TEST(Divergence, LanesPartAndComeTogether) {
  const Analysed item(diamond("%low"));
  EXPECT_TRUE(item.shapes.is_mostly_uniform(item.get("low")));
  EXPECT_TRUE(item.step("then").may_be_empty && item.step("else").may_be_empty);
  EXPECT_EQ(item.shape("v"), "varying");
  EXPECT_EQ(item.step("join").mask_owner, 0U);
  // The uniform branch within one side is still a branch.
  EXPECT_EQ(item.shape("kept"), "uniform");
  EXPECT_EQ(item.step("inner").mask_owner, item.node("then"));
  EXPECT_FALSE(item.step("inner").may_be_empty);
}

std::string nest(const std::string &inner_bound, const std::string &escape) {
  return R"(%low = icmp slt i32 %x, %n
      br label %outer
    outer: %i = phi i32 [%x, %entry], [%next_i, %after]
      br label %inner
    inner: %j = phi i32 [0, %outer], [%next_j, %latch]
      br i1 )" +
         escape + R"(, label %escaped, label %latch
    latch: %next_j = add i32 %j, 1
      %more = icmp slt i32 %next_j, )" +
         inner_bound + R"(
      br i1 %more, label %inner, label %after
    after: %last = phi i32 [%j, %latch]
      %next_i = add i32 %i, 64
      br i1 %flag, label %outer, label %done
    escaped: ret void
    done: ret void)";
}

TEST(Divergence, ACounterIsUniformInsideItsLoopButNotAfter) {
  const Analysed uniform(nest("%n", "%flag")), ragged(nest("%x", "false"));
  EXPECT_FALSE(uniform.is_divergent("inner") || uniform.is_divergent("outer"));
  EXPECT_EQ(uniform.shape("last"), "uniform");
  EXPECT_TRUE(ragged.is_divergent("inner"));
  EXPECT_EQ(ragged.shape("j") + ragged.shape("i") + ragged.shape("last"), "uniform1varying");
}

TEST(Divergence, AJumpOutOfTwoLoopsMakesBothDivergent) {
  const Analysed item(nest("%n", "%low"));
  EXPECT_TRUE(item.is_divergent("inner") && item.is_divergent("outer"));
  EXPECT_TRUE(item.step("escaped").accumulates);
}

TEST(Forms, AreTheCheapestThatTheAddressAllows) {
  const Analysed item(R"(%i = zext i32 %x to i64
    %at = getelementptr i32, ptr addrspace(1) %p, i64 %i
    %far = getelementptr [100 x i32], ptr addrspace(1) %p, i64 %i
    %once = load i32, ptr addrspace(1) %p
    %row = load i32, ptr addrspace(1) %at
    %column = load i32, ptr addrspace(1) %far
    %watched = load volatile i32, ptr addrspace(1) %at
    %anywhere = getelementptr i32, ptr addrspace(1) %q, i32 %row
    %gathered = load i32, ptr addrspace(1) %anywhere
    %sum = atomicrmw add ptr addrspace(1) %q, i32 %row monotonic
    %each = atomicrmw add ptr addrspace(1) %anywhere, i32 1 monotonic
    ret void)");
  EXPECT_EQ(item.form("once"), Form::Scalar);
  EXPECT_EQ(item.form("row"), Form::Contiguous);
  EXPECT_EQ(item.form("column"), Form::Strided);
  EXPECT_EQ(item.form("watched"), Form::Scalarized);
  EXPECT_EQ(item.form("gathered"), Form::Indexed);
  EXPECT_EQ(item.form("sum"), Form::CombinedAtomic);
  EXPECT_EQ(item.form("each"), Form::Scalarized);
}

TEST(Fields, MoveTogetherUnlessAStoreComesBetween) {
  for (const bool has_store : {false, true}) {
    const Analysed item(std::string(R"(%i = zext i32 %x to i64
      %first = getelementptr [4 x i8], ptr addrspace(1) %p, i64 %i, i64 0
      %third = getelementptr [4 x i8], ptr addrspace(1) %p, i64 %i, i64 2
      %red = load i8, ptr addrspace(1) %first
      )") + (has_store ? "store i8 0, ptr addrspace(1) %q" : "") +
                        R"(
      %blue = load i8, ptr addrspace(1) %third
      ret void)");
    const FieldGroups groups(item.shapes);
    ASSERT_TRUE(groups.of(item.get("red")) && groups.of(item.get("blue")));
    EXPECT_EQ(groups.of(item.get("red"))->members[2], has_store ? nullptr : item.get("blue"));
  }
}

} // namespace
