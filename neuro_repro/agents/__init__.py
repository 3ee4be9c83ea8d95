"""The learning agents, each a LightningModule."""
