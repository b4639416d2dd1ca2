from neurofuse.stages.job import main
from neurofuse.stages.model_fit import run

main(run)
