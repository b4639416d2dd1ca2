"""From regional time series to dynamic betweenness, for the kinds `bold` and `timeseries`."""
