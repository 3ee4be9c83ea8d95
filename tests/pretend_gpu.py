"""A device that computes on the CPU. Like a GPU, it neither mixes with the CPU's tensors nor serves numpy.

Importing this changes torch for good, so only a worker does.
"""

from functools import partial

import torch
from pytorch_lightning.accelerators import CPUAccelerator
from torch.nn.functional import linear
from torch.utils._pytree import tree_leaves, tree_map, tree_map_only
from torch.utils.backend_registration import _setup_privateuseone_for_python_backend

_setup_privateuseone_for_python_backend("pretend")
# A parameter that moves to CUDA stays the same object.
torch.__future__.set_swap_module_params_on_conversion(True)
DEVICE, aten = torch.device("pretend:0"), torch.ops.aten
# CUDA lets these take tensors of the CPU too.
CROSSING = {
    aten.copy_,
    aten._to_copy,
    aten.index,
    aten.index_put_,
    aten._index_put_impl_,
    aten._has_compatible_shallow_copy_type,
}
operations = set()


class OnDevice(torch.Tensor):
    __torch_function__ = torch._C._disabled_torch_function_impl

    def __new__(cls, values):
        layout = {
            "strides": values.stride(),
            "storage_offset": values.storage_offset(),
            "dtype": values.dtype,
        }
        tensor = torch.Tensor._make_wrapper_subclass(cls, values.shape, device=DEVICE, **layout)
        tensor.held = values
        return tensor

    def numpy(self, *, force=False):
        if not force:
            raise TypeError("can't convert a tensor on the device to numpy")
        return self.held.detach().numpy().copy()

    def tolist(self):
        return self.held.tolist()

    @classmethod
    def __torch_dispatch__(cls, operation, types, args=(), kwargs=None):
        return on_the_cpu(operation, *args, **(kwargs or {}))


def on_the_cpu(operation, *args, **kwargs):
    operations.add(operation.overloadpacket.__name__)
    tensors = [leaf for leaf in tree_leaves((args, kwargs)) if isinstance(leaf, torch.Tensor)]
    if operation.overloadpacket not in CROSSING and any(x.device != DEVICE and x.ndim for x in tensors):
        raise RuntimeError(f"{operation}: expected all tensors to be on the same device")
    if operation.overloadpacket is aten.index and args[0].device != DEVICE:
        raise RuntimeError("indices should be on the CPU, like the indexed tensor")
    stays = (kwargs.get("device") or DEVICE).type == DEVICE.type

    def lowered(value):
        return (
            value.held
            if isinstance(value, OnDevice)
            else torch.device("cpu")
            if isinstance(value, torch.device)
            else value
        )

    result = operation(*tree_map(lowered, args), **tree_map(lowered, kwargs))
    given = {id(lowered(tensor)): tensor for tensor in tensors}
    if operation._schema.is_mutable:
        return tree_map_only(torch.Tensor, lambda x: given.get(id(x), x), result)
    return tree_map_only(torch.Tensor, OnDevice, result) if stays else result


# Tensors are born in these, and `torch.tensor` fills one without asking its class.
_library = torch.library.Library("aten", "IMPL")
for _maker in (aten.empty.memory_format, aten.empty_strided.default, aten.arange.start_step):
    _library.impl(_maker, partial(on_the_cpu, _maker), "PrivateUse1")
_library.impl(
    "_copy_from",
    lambda source, target, _=False: on_the_cpu(aten.copy_.default, target, source),
    "PrivateUse1",
)


def gru_cell(x, state, w_ih, w_hh, b_ih, b_hh):
    of_input, of_state = linear(x, w_ih, b_ih).chunk(3, 1), linear(state, w_hh, b_hh).chunk(3, 1)
    reset, update = ((of_input[gate] + of_state[gate]).sigmoid() for gate in range(2))
    return (1 - update) * (of_input[2] + reset * of_state[2]).tanh() + update * state


def lstm_cell(x, state, w_ih, w_hh, b_ih, b_hh):
    write, forget, candidate, show = (linear(x, w_ih, b_ih) + linear(state[0], w_hh, b_hh)).chunk(4, 1)
    cell = forget.sigmoid() * state[1] + write.sigmoid() * candidate.tanh()
    return show.sigmoid() * cell.tanh(), cell


# Off the CPU torch takes fused cells, which only CUDA has.
torch._VF.gru_cell, torch._VF.lstm_cell = gru_cell, lstm_cell


class PretendAccelerator(CPUAccelerator):
    def setup_device(self, device):
        pass
