from neurofuse.stages.explain import run
from neurofuse.stages.job import main

main(run)
