// Unified memory has no bus to keep busy and nothing to pin, so this Conveyor refuses every parcel.
#include "tensor/conveyor.h"

#include <stdexcept>

namespace kinevox {

struct Conveyor::Impl {};

Conveyor::Conveyor(Device /*gpu*/) {}

Conveyor::~Conveyor() = default;

bool Conveyor::add(const std::vector<Tensor>& /*parcel*/) { return false; }

void Conveyor::start() {}

std::vector<Tensor> Conveyor::take(int /*parcel*/) {
  throw std::logic_error("a parcel was taken that was never added");
}

void Conveyor::give_back() {}

TransferRate Conveyor::rate() const { return {}; }

}  // namespace kinevox
