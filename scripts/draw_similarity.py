from neurofuse.stages.job import main
from neurofuse.stages.similarity import run

main(run)
