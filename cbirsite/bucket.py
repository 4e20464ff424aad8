"""Storage in an S3-compatible bucket that fails as a disk does: with an OSError.

FileNotFoundError means that the bucket answered and lacks the key. An answer to HEAD has no body, and so
cannot tell that from a missing bucket. Hence we only GET, which also makes each operation one request.
"""

import errno
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from typing import Any

from botocore.config import Config
from botocore.exceptions import BotoCoreError, ClientError, HTTPClientError, IncompleteReadError
from botocore.exceptions import ConnectionError as NoConnectionError
from django.core.files import File
from django.core.files.base import ContentFile
from storages.backends.s3 import S3Storage

from retrieval.services.outages import StorageAwayError


class BucketStorage(S3Storage):
    client_config = Config(
        connect_timeout=3,
        read_timeout=10,
        retries={"mode": "standard", "total_max_attempts": 2},
        max_pool_connections=64,
        # Not every S3-compatible server knows the newer checksums.
        request_checksum_calculation="when_required",
        response_checksum_validation="when_required",
    )

    @cached_property
    def _client(self) -> Any:
        """One for all threads, which a client allows and the parent class's resources do not."""
        return self.connection.meta.client

    def _open(self, name: str, mode: str = "rb") -> File:
        return ContentFile(self._get(name), name)

    def _save(self, name: str, content: File) -> str:
        content.seek(0)
        with self._errors(name):
            self._client.put_object(Bucket=self.bucket_name, Key=name, Body=content.read())
        return name

    def exists(self, name: str) -> bool:
        try:
            self._get(name, Range="bytes=0-0")
        except FileNotFoundError:
            return False
        return True

    def delete(self, name: str) -> None:
        self.delete_many([name])

    def delete_many(self, names: list[str]) -> None:
        """Up to 1,000 of them."""
        if names:
            with self._errors(names[0]):
                request = {"Objects": [{"Key": name} for name in names], "Quiet": True}
                answer = self._client.delete_objects(Bucket=self.bucket_name, Delete=request)
            for refusal in answer.get("Errors", ()):
                raise OSError(f"The bucket {self.bucket_name} kept {refusal['Key']}: {refusal['Code']}.")

    def listdir(self, name: str) -> tuple[list[str], list[str]]:
        with self._errors(name):
            return super().listdir(name)

    def _get(self, name: str, **options: str) -> bytes:
        with self._errors(name):
            answer = self._client.get_object(Bucket=self.bucket_name, Key=name, **options)
            return bytes(answer["Body"].read())

    @contextmanager
    def _errors(self, name: str) -> Iterator[None]:
        failure = f"The bucket {self.bucket_name} cannot be used"
        try:
            yield
        except ClientError as error:
            code, status = (
                error.response["Error"]["Code"],
                error.response["ResponseMetadata"]["HTTPStatusCode"],
            )
            if code == "NoSuchKey":
                raise FileNotFoundError(errno.ENOENT, "No such file in the bucket", name) from error
            passing = status >= 500 or status == 429
            raise (StorageAwayError if passing else OSError)(f"{failure}: {code}.") from error
        except (NoConnectionError, HTTPClientError, IncompleteReadError) as error:
            raise StorageAwayError(f"{failure}: no answer ({type(error).__name__}).") from error
        except BotoCoreError as error:
            raise OSError(f"{failure}: {' '.join(str(error).split())}") from error
