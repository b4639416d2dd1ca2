"""A Dataset as the one table that estimators take."""

import numpy as np
import pandas as pd


def table_of(blocks):
    """The table, and its columns' modalities and regions."""
    columns = {
        f"{modality}_{region}": values
        for modality, block in blocks.items()
        for region, values in zip(block.features, block.values.T, strict=True)
    }
    modalities = {column: column.partition("_")[0] for column in columns}
    regions = {column: column.partition("_")[2] for column in columns}
    return pd.DataFrame(columns), modalities, regions


def shuffled(table):
    return table.iloc[:, np.random.default_rng(0).permutation(table.shape[1])]
