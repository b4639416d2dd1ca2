from neurofuse.stages.job import main
from neurofuse.stages.provenance import run

main(run)
