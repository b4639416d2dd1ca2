from neurofuse.stages.job import main
from neurofuse.stages.model_folder import run

main(run)
