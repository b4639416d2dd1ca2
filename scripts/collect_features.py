from neurofuse.stages.collect import run
from neurofuse.stages.job import main

main(run)
