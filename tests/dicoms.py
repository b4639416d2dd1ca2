"""Small synthetic DICOM series: one classic MR file per slice."""

from pathlib import Path

import numpy as np
from pydicom import Dataset, FileMetaDataset
from pydicom.uid import ExplicitVRLittleEndian, MRImageStorage, generate_uid

PATIENT = {
    "PatientName": "SURNAMETOKEN^GIVENTOKEN",
    "PatientID": "IDTOKEN7",
    "PatientBirthDate": "19310217",
}
SECRETS = ("SURNAMETOKEN", "GIVENTOKEN", "IDTOKEN7", "19310217", "1931-02-17")
"""What must never reach the results. The files' names hold the first."""

_RAS_TO_LPS = np.diag([-1.0, -1, 1, 1])


def write_series(folder, voxels, affine, description="t1_mprage", number=1, **tags) -> list[Path]:
    """A 3D or 4D image, rounded to int16. Its affine must have no shear. `tags` go in each file."""
    folder.mkdir(parents=True, exist_ok=True)
    voxels = np.round(voxels).astype("<i2").reshape(*voxels.shape[:3], -1)
    lps = _RAS_TO_LPS @ affine
    mm = np.linalg.norm(lps[:3, :3], axis=0)
    shared = {
        **PATIENT,
        "SOPClassUID": MRImageStorage,
        "Modality": "MR",
        "Manufacturer": "SYNTHETIC",
        "ImageType": ["ORIGINAL", "PRIMARY", "M", "ND"],
        "StudyInstanceUID": generate_uid(entropy_srcs=["study"]),
        "SeriesInstanceUID": generate_uid(entropy_srcs=[f"{number} {description}"]),
        "StudyDate": "20200101",
        "StudyTime": "120000",
        "SeriesNumber": number,
        "SeriesDescription": description,
        "ProtocolName": description,
        "PatientPosition": "HFS",
        "MagneticFieldStrength": 3,
        "MRAcquisitionType": "3D",
        "RepetitionTime": 2000,
        "EchoTime": 3,
        "ImageOrientationPatient": _decimals((lps[:3, :2] / mm[:2]).T.ravel()),
        "PixelSpacing": _decimals(mm[[1, 0]]),
        "SliceThickness": _decimals(mm)[2],
        "Columns": voxels.shape[0],
        "Rows": voxels.shape[1],
        "SamplesPerPixel": 1,
        "PhotometricInterpretation": "MONOCHROME2",
        "BitsAllocated": 16,
        "BitsStored": 16,
        "HighBit": 15,
        "PixelRepresentation": 1,
    } | tags
    paths = []
    for instance, (time, z) in enumerate(np.ndindex(voxels.shape[:1:-1]), start=1):
        file = Dataset()
        file.update(shared)
        file.SOPInstanceUID = f"{shared['SeriesInstanceUID'][:55].rstrip('.')}.{instance}"
        file.InstanceNumber, file.AcquisitionNumber = instance, time + 1
        file.ImagePositionPatient = _decimals(lps[:3] @ [0, 0, z, 1])
        file.PixelData = voxels[:, :, z, time].tobytes(order="F")
        file.file_meta = FileMetaDataset()
        file.file_meta.TransferSyntaxUID = ExplicitVRLittleEndian
        paths.append(folder / f"{SECRETS[0]}.{number}.{instance:04}.dcm")
        file.save_as(paths[-1], enforce_file_format=True)
    return paths


def _decimals(values):
    return [f"{value:.6f}" for value in values]
