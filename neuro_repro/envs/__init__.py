"""The tasks, as Gymnasium environments and in the batched forms that training uses."""
