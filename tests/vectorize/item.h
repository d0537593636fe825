// Item functions from small pieces of IR.
#pragma once

#include <gtest/gtest.h>
#include <llvm/AsmParser/Parser.h>
#include <llvm/IR/Module.h>
#include <llvm/IR/ValueSymbolTable.h>
#include <llvm/Support/SourceMgr.h>

/// The body can use the parameters %p, %q, %n and %flag, and the local ids %x and %y.
class Item {
public:
  explicit Item(const std::string &body) {
    llvm::SMDiagnostic error;
    module_ = llvm::parseAssemblyString(R"(
      target datalayout = "e-m:e-p:64:64-i64:64-i128:128-n32:64-S128"
      declare i32 @__rvx_local_id(i32) memory(none) speculatable nounwind willreturn
      declare void @__rvx_barrier() convergent
      define void @item(ptr addrspace(1) %p, ptr addrspace(1) %q, i32 %n, i1 %flag) {
      entry:
        %x = call i32 @__rvx_local_id(i32 0)
        %y = call i32 @__rvx_local_id(i32 1)
      )" + body + "}",
                                        error, context_);
    if (!module_)
      throw std::invalid_argument(error.getMessage().str() + ": " + error.getLineContents().str());
  }

  llvm::Function &function() const { return *module_->getFunction("item"); }

  template <typename Kind = llvm::Instruction>
  Kind *get(llvm::StringRef name) const {
    return llvm::cast<Kind>(function().getValueSymbolTable()->lookup(name));
  }

private:
  llvm::LLVMContext context_;
  std::unique_ptr<llvm::Module> module_;
};
