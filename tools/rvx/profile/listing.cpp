// Source beside assembly. A row's `data-line` names its source line, by which the page's script links the two panes.
#include "html.h"

#include <sstream>

namespace rvx::tool {
namespace {

constexpr uint32_t context_lines = 2; ///< shown before and after each line that has code
/// A longer run of instructions that never ran is shown as one row.
constexpr size_t longest_idle_run = 4;
/// Generated source can be all on one line.
constexpr size_t longest_line = 4096;

/// The parts of a fused kernel have an entry each for a file that they share. The first stands for all.
size_t first_entry(const Code &code, const SourceFile &file) {
  return std::ranges::find_if(code.files,
                              [&](const SourceFile &each) { return each.name == file.name && each.key == file.key; }) -
         code.files.begin();
}

std::string hexadecimal(uint64_t value) {
  std::ostringstream text;
  text << "0x" << std::hex << value;
  return text.str();
}

class Panes {
public:
  Panes(Html &html, const KernelCost &kernel, const Listing &listing)
      : html_(html), kernel_(kernel), listing_(listing), code_(*listing.code) {}

  void write_source() {
    const std::vector<LineCost> costs = costs_by_line({listing_});
    std::map<size_t, std::map<uint32_t, Share>> by_file;
    for (const LineCost &cost : costs)
      by_file[first_entry(code_, cost.file)][cost.line] = cost.share;
    open_pane("source", "<th>line<th class='code'>source");
    for (const auto &[entry, shares] : by_file)
      write_file(entry, shares, kernel_.fraction(costs.front().share));
    html_ << "</table></div>\n";
  }

  void write_assembly() {
    const Result<compiler::Disassembly> instructions = code_.disassemble();
    open_pane("assembly", "<th>line<th>address<th class='code'>assembly");
    if (instructions)
      write_instructions(*instructions);
    else
      write_gap(instructions.error());
    html_ << "</table></div>\n";
  }

private:
  template <size_t N>
  void open_pane(std::string_view kind, const char (&headings)[N]) {
    html_ << "<div class='pane " << kind << "' tabindex='0'><table><thead><tr><th>share<th>cycles<th>slots" << headings
          << "</thead>\n";
  }

  void write_heading(std::string_view text) { html_ << "<tr class='heading'><td colspan='6'>" << text << "\n"; }
  void write_gap(std::string_view text) { html_ << "<tr class='gap'><td colspan='6'>" << text << "\n"; }

  /// Ends a row's opening tag, and writes its first cells. The costliest row of a pane has a full bar.
  void write_costs(const Share *share, double costliest) {
    if (!share) {
      html_ << " class='idle'><td><td><td>";
      return;
    }
    const double fraction = kernel_.fraction(*share);
    html_ << " style='--heat:" << fixed(costliest > 0 ? fraction / costliest : 0, 3) << "'><td class='share'>"
          << (fraction > 0 ? percent(fraction) : "") << "<td>" << (share->cycles > 0 ? grouped(share->cycles) : "")
          << "<td>" << grouped(share->slots);
  }

  void write_file(size_t entry, const std::map<uint32_t, Share> &shares, double costliest) {
    const SourceFile &file = code_.files[entry];
    write_heading(file.text->empty() ? file.name + " (its text is not known)" : file.name);
    std::set<uint32_t> shown;
    for (const auto &[line, share] : shares) {
      shown.insert(line);
      for (uint32_t near = line - std::min(line, context_lines); near <= line + context_lines; ++near)
        if (file.line(near))
          shown.insert(near);
    }
    for (const uint32_t line : shown) {
      if (line != *shown.begin() && !shown.contains(line - 1))
        write_gap("…");
      const auto share = shares.find(line);
      html_ << "<tr data-line='" << entry << ":" << line << "'";
      write_costs(share == shares.end() ? nullptr : &share->second, costliest);
      html_ << "<td class='place'>" << line << "<td class='code'>"
            << (file.line(line) ? shortened(*file.line(line), longest_line) : "") << "\n";
    }
  }

  void write_instructions(const compiler::Disassembly &instructions) {
    double costliest = 0;
    for (const auto &[address, share] : listing_.by_address)
      costliest = std::max(costliest, kernel_.fraction(share));
    for (auto at = instructions.begin(); at != instructions.end();) {
      if (!at->function.empty())
        write_heading(at->function);
      auto end = at;
      while (end != instructions.end() && !listing_.by_address.contains(end->address) &&
             (end == at || end->function.empty()))
        ++end;
      if (const size_t idle = end - at; idle > longest_idle_run) {
        write_gap("… " + counted(idle, "instruction") + " that never ran, from " + hexadecimal(at->address));
        at = end;
      } else {
        write_instruction(*at++, costliest);
      }
    }
  }

  void write_instruction(const compiler::DecodedInstruction &instruction, double costliest) {
    const compiler::LineRow *row = code_.row_at(instruction.address);
    const auto share = listing_.by_address.find(instruction.address);
    html_ << "<tr";
    if (row)
      html_ << " data-line='" << first_entry(code_, code_.files[row->file]) << ":" << row->line << "'";
    write_costs(share == listing_.by_address.end() ? nullptr : &share->second, costliest);
    const std::string_view text = instruction.text, mnemonic = text.substr(0, text.find(' '));
    html_ << "<td class='place'>" << (row ? std::to_string(row->line) : "") << "<td class='place'>"
          << hexadecimal(instruction.address) << "<td class='code'><b>" << mnemonic << "</b>"
          << text.substr(mnemonic.size()) << "\n";
  }

  Html &html_;
  const KernelCost &kernel_;
  const Listing &listing_;
  const Code &code_;
};

} // namespace

void write_listing(Html &html, const KernelCost &kernel, const Listing &listing) {
  html << "<p class='remark'>" << listing.code->remark << "</p>\n<div class='listing'>\n";
  Panes panes(html, kernel, listing);
  panes.write_source();
  panes.write_assembly();
  html << "</div>\n";
}

} // namespace rvx::tool
