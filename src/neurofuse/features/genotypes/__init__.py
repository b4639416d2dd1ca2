"""`kind: genotypes`, and the files that describe its SNPs."""
