#include "weights/pickle.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <utility>

#include "base/byte_reader.h"

namespace kinevox {
namespace {

using Kind = PickleValue::Kind;
using Items = std::vector<const PickleValue*>;

constexpr int kMostSteps = 1 << 20;  // One byte can make a value of a hundred.

// Named as in Python's pickletools.
enum class Opcode : std::uint8_t {
  proto = 0x80,
  frame = 0x95,
  stop = '.',
  mark = '(',
  binput = 'q',
  long_binput = 'r',
  memoize = 0x94,
  binget = 'h',
  long_binget = 'j',
  none = 'N',
  newtrue = 0x88,
  newfalse = 0x89,
  binint = 'J',
  binint1 = 'K',
  binint2 = 'M',
  long1 = 0x8A,
  binfloat = 'G',
  short_binunicode = 0x8C,
  binunicode = 'X',
  short_binbytes = 'C',
  binbytes = 'B',
  empty_tuple = ')',
  tuple1 = 0x85,
  tuple2 = 0x86,
  tuple3 = 0x87,
  tuple = 't',
  empty_list = ']',
  append = 'a',
  appends = 'e',
  empty_dict = '}',
  setitem = 's',
  setitems = 'u',
  global = 'c',
  stack_global = 0x93,
  reduce = 'R',
  newobj = 0x81,
  build = 'b',
  binpersid = 'Q',
};

// Python's stack machine.
class Machine {
 public:
  Machine(std::string_view bytes, std::span<const std::string_view> globals, const std::string& file,
          std::deque<PickleValue>& values)
      : input_(bytes, file), globals_(globals), file_(file), values_(values) {}

  const PickleValue* run() {
    const auto next = [&] { return Opcode{input_.number<std::uint8_t>()}; };
    int steps = 0;
    for (Opcode code = next(); code != Opcode::stop; code = next()) {
      require(++steps <= kMostSteps);
      step(code);
    }
    require(stack_.size() == 1 && marks_.empty());
    return stack_.back();
  }

  std::size_t left() const { return input_.left(); }

 private:
  void step(Opcode code) {
    using enum Opcode;
    switch (code) {
      case proto:
        return require(std::string_view("\2\3\4\5").find(input_.take(1)) != std::string_view::npos);
      case frame:
        input_.number<std::uint64_t>();  // Only a hint for reading ahead.
        return;
      case mark:
        return marks_.push_back(stack_.size());
      case binput:
        return remember(input_.number<std::uint8_t>());
      case long_binput:
        return remember(input_.number<std::uint32_t>());
      case memoize:
        return remember(static_cast<std::uint32_t>(memo_.size()));
      case binget:
        return recall(input_.number<std::uint8_t>());
      case long_binget:
        return recall(input_.number<std::uint32_t>());
      case none:
        return push({});
      case newtrue:
        return push({.kind = Kind::integer, .integer = 1});
      case newfalse:
        return push({.kind = Kind::integer, .integer = 0});
      case binint:
        return push({.kind = Kind::integer, .integer = input_.number<std::int32_t>()});
      case binint1:
        return push({.kind = Kind::integer, .integer = input_.number<std::uint8_t>()});
      case binint2:
        return push({.kind = Kind::integer, .integer = input_.number<std::uint16_t>()});
      case long1:
        return push({.kind = Kind::other_number, .text = input_.take(input_.number<std::uint8_t>())});
      case binfloat:
        return push({.kind = Kind::other_number, .text = input_.take(sizeof(double))});
      case short_binbytes:
        return push({.kind = Kind::bytes, .text = input_.take(input_.number<std::uint8_t>())});
      case binbytes:
        return push({.kind = Kind::bytes, .text = input_.take(input_.number<std::uint32_t>())});
      case short_binunicode:
        return push({.kind = Kind::text, .text = input_.take(input_.number<std::uint8_t>())});
      case binunicode:
        return push({.kind = Kind::text, .text = input_.take(input_.number<std::uint32_t>())});
      case empty_tuple:
        return push({.kind = Kind::tuple});
      case tuple1:
        return push({.kind = Kind::tuple, .items = pop(1)});
      case tuple2:
        return push({.kind = Kind::tuple, .items = pop(2)});
      case tuple3:
        return push({.kind = Kind::tuple, .items = pop(3)});
      case tuple:
        return push({.kind = Kind::tuple, .items = pop_to_mark()});
      case empty_list:
        return push({.kind = Kind::list});
      case append:
        return add_to_list(pop(1));
      case appends:
        return add_to_list(pop_to_mark());
      case empty_dict:
        return push({.kind = Kind::dict});
      case setitem:
        return add_to_dict(pop(2));
      case setitems:
        return add_to_dict(pop_to_mark());
      case global:
        return push({.kind = Kind::global, .text = read_global()});
      case stack_global:
        return push({.kind = Kind::global, .text = pop_global()});
      case reduce:
      case newobj:
        return make_object();
      case build:
        return set_state(pop_one(Kind::dict));
      case binpersid:
        return push({.kind = Kind::persistent_id, .arguments = pop_one(Kind::tuple)});
      default:
        throw bad_model_file(file_, fmt::format("is damaged or holds more than tensors (its pickle has opcode {:#04x})",
                                                static_cast<int>(code)));
    }
  }

  void require(bool condition) const {
    if (!condition) throw bad_model_file(file_, "has a damaged pickle");
  }

  // The values above the last mark, which are all that an opcode may use.
  std::size_t available() const { return stack_.size() - (marks_.empty() ? 0 : marks_.back()); }

  PickleValue& top() {
    require(available() > 0);
    return *stack_.back();
  }

  void push(PickleValue value) { stack_.push_back(&values_.emplace_back(std::move(value))); }

  Items pop(std::size_t count) {
    require(count <= available());
    Items items(stack_.end() - static_cast<std::ptrdiff_t>(count), stack_.end());
    stack_.resize(stack_.size() - count);
    return items;
  }

  const PickleValue* pop_one(Kind kind) {
    require(top().kind == kind);
    return pop(1).front();
  }

  Items pop_to_mark() {
    require(!marks_.empty());
    Items items = pop(available());
    marks_.pop_back();
    return items;
  }

  void remember(std::uint32_t key) { memo_[key] = &top(); }

  void recall(std::uint32_t key) {
    require(memo_.contains(key));
    stack_.push_back(memo_[key]);
  }

  void add_to_list(const Items& items) {
    require(top().kind == Kind::list);
    top().items.insert(top().items.end(), items.begin(), items.end());
  }

  void add_to_dict(const Items& items) {
    require((top().kind == Kind::dict || top().kind == Kind::object) && items.size() % 2 == 0);
    top().items.insert(top().items.end(), items.begin(), items.end());
  }

  std::string_view read_global() {
    const std::string_view module = input_.line();
    return known_global(module, input_.line());
  }

  std::string_view pop_global() {
    const std::string_view member = pop_one(Kind::text)->text;
    return known_global(pop_one(Kind::text)->text, member);
  }

  std::string_view known_global(std::string_view module, std::string_view member) const {
    std::string name = fmt::format("{} {}", module, member);
    if (const auto known = std::ranges::find(globals_, name); known != globals_.end()) return *known;
    name.resize(std::min<std::size_t>(name.size(), 100));
    for (char& c : name) c = c == ' ' ? '.' : c > ' ' && c <= '~' ? c : '?';
    throw bad_model_file(file_, fmt::format("names {}, which is Python code and not data", name));
  }

  void make_object() {
    const PickleValue* arguments = pop_one(Kind::tuple);
    push({.kind = Kind::object, .text = pop_one(Kind::global)->text, .arguments = arguments});
  }

  void set_state(const PickleValue* state) {
    require(top().kind == Kind::object && top().state == nullptr);
    top().state = state;
  }

  ByteReader input_;
  std::span<const std::string_view> globals_;
  const std::string& file_;
  std::deque<PickleValue>& values_;
  std::vector<PickleValue*> stack_;
  std::vector<std::size_t> marks_;
  std::map<std::uint32_t, PickleValue*> memo_;
};

}  // namespace

Pickle::Pickle(std::string_view bytes, std::span<const std::string_view> globals, const std::string& file) {
  Machine machine(bytes, globals, file, values_);
  root_ = machine.run();
  size_ = bytes.size() - machine.left();
}

}  // namespace kinevox
