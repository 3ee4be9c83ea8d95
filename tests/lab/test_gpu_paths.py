"""What a GPU would run, on the CPU."""

import numpy as np
import pytest
import torch
from support import PREDICTIVE, begin, finish, phase

from neuro_repro.agents.dqn.dense_stack import adam_on_device
from neuro_repro.errors import InputError
from neuro_repro.kernels.adam import adam_steps
from neuro_repro.training.gpus import claimed_gpus
from neuro_repro.training.trainer import make_trainer


def both_forms(settings, seeds):
    fast, dense = begin((settings,), seeds), begin((settings,), seeds)
    dense.use_dense_form(torch.device("cpu"))
    return fast, dense


@pytest.mark.parametrize("seeds", [(0,), (0, 1, 2)])
@pytest.mark.parametrize(
    "env", [{"pixels": "scrambled"}, {"kind": "t_maze", "memory": 1}], ids=["grid", "t_maze"]
)
def test_the_dense_stack_has_the_kernels_gradients(env, seeds):
    options = {"losses": PREDICTIVE, "sampling": "adjacent", "encoder_clip": 1e-2, "batch_size": 40}
    fast, dense = both_forms(phase(env, options), seeds)
    for agent in (fast, dense):
        agent.act()
        agent.learn()
    for name in ("encoder.means", "value.means", "prediction.means", "loss_sums", "target_values"):
        np.testing.assert_allclose(
            dense.stack[name], fast.stack[name], atol=1e-3 * abs(fast.stack[name]).max()
        )


def test_the_dense_stack_trains_like_the_kernels_as_its_seeds_finish_one_by_one():
    settings = phase(agent={"epsilon": 0.7, "target_every": 9}, episodes=3, freeze=["prediction"])
    fast, dense = (finish(agent) for agent in both_forms(settings, (0, 1, 2)))
    for seed in range(3):
        for name in ("step", "score", "value_loss"):
            np.testing.assert_allclose(
                dense.outcomes[seed].log[name], fast.outcomes[seed].log[name], rtol=0.02
            )


def test_the_devices_adam_is_the_kernels():
    random = np.random.default_rng(0)
    arrays = (
        random.normal(size=(2, 16)).astype(np.float32),
        *np.zeros((2, 2, 16), np.float32),
        np.array([0, 50]),
    )
    weights, *optimiser = map(torch.tensor, arrays)
    for gradient in random.normal(size=(20, 2, 16)).astype(np.float32):
        adam_steps(arrays[0], gradient, arrays[1:], 1e-2)
        adam_on_device(weights, torch.tensor(gradient), optimiser, 1e-2)
    np.testing.assert_allclose(weights, arrays[0], atol=1e-5)


def test_workers_take_the_gpus_in_turn(tmp_path, monkeypatch):
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 4)
    monkeypatch.setattr(torch, "ones", lambda size, device: torch.zeros(size))
    with claimed_gpus(tmp_path, 2) as first:
        with claimed_gpus(tmp_path, 2) as second, claimed_gpus(tmp_path, 2) as third:
            assert (first, second, third) == ([0, 1], [2, 3], [0, 1])
        with claimed_gpus(tmp_path, 2) as next_one:
            assert next_one == [2, 3]
    with pytest.raises(InputError, match="needs 5 GPU"), claimed_gpus(tmp_path, 5):
        pass


def test_a_gpu_that_this_torch_cannot_use_is_refused(tmp_path, monkeypatch):
    def fail(*_, **__):
        raise RuntimeError("CUDA error: no kernel image is available for execution on the device\nand more")

    monkeypatch.setattr(torch.cuda, "device_count", lambda: 1)
    monkeypatch.setattr(torch.cuda, "get_arch_list", lambda: ["sm_75", "sm_80"])
    monkeypatch.setattr(torch, "ones", fail)
    with pytest.raises(InputError, match=r"sm_75 sm_80, cannot use GPU 0: .* no kernel image"):
        claimed_gpus(tmp_path, 1).__enter__()


def test_tf32_is_off():
    torch.backends.cudnn.allow_tf32 = torch.backends.cuda.matmul.allow_tf32 = True
    make_trainer("cpu", 1)
    assert not torch.backends.cudnn.allow_tf32
    assert not torch.backends.cuda.matmul.allow_tf32
