// The JSON library's loops over each byte, optimised, for the whole program.
//
// Much of `kinevox` is compiled without optimisation, and the linker keeps the first copy of a template that it meets.
// So this file comes first, or a request with a long text would take seconds to read and write.
#include <nlohmann/json.hpp>
#include <string>

namespace nlohmann::detail {

template class lexer<json, iterator_input_adapter<const char*>>;
template class lexer<json, iterator_input_adapter<std::string::const_iterator>>;
template class lexer<ordered_json, iterator_input_adapter<std::string::const_iterator>>;
template class serializer<json>;
template class serializer<ordered_json>;

}  // namespace nlohmann::detail
