from rocsmith.libraries.logs import without_chatter

__all__ = ["without_chatter"]
