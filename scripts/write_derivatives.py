from neurofuse.stages.derivatives import run
from neurofuse.stages.job import main

main(run)
