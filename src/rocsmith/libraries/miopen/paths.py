from rocsmith.libraries.miopen.library import MIOPEN
from rocsmith.subjects.subject import Subject


def database_folder(subject: Subject) -> str:
    return MIOPEN.installation(subject).database_folder
