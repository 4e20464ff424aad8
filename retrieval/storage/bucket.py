"""Storage in an S3-compatible bucket that fails as a disk does: with an OSError.

FileNotFoundError means that the bucket answered and lacks the key. An answer to HEAD has no body, and so
cannot tell that from a missing bucket. Hence we only GET, which also saves a request.
"""

import base64
import errno
import hashlib
import io
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from functools import cached_property, partial
from typing import Any

from boto3.s3.transfer import TransferConfig
from botocore.config import Config
from botocore.exceptions import BotoCoreError, ClientError, HTTPClientError, IncompleteReadError
from botocore.exceptions import ConnectionError as NoConnectionError
from django.core.files import File
from django.core.files.base import ContentFile
from storages.backends.s3 import S3Storage

from retrieval.limits import MB
from retrieval.outages import StorageAwayError

# A file up to this size goes in one request, and is held in memory.
WHOLE_BYTES = 16 * MB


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
        """One boto3 client for all threads, which the parent class's resources do not allow."""
        client = self.connection.meta.client
        client.meta.events.register("before-sign.s3.DeleteObjects", _add_md5)
        return client

    def _open(self, name: str, mode: str = "rb") -> File:
        """Opens a file: a small one is fetched whole, a large one as it is read."""
        with self._as_os_errors(name):
            answer = self._client.get_object(Bucket=self.bucket_name, Key=name)
            with closing(answer["Body"]) as body:
                if answer["ContentLength"] <= WHOLE_BYTES:
                    return ContentFile(body.read(), name)
        remote = _RemoteFile(partial(self._get_range, name), answer["ContentLength"])
        return File(io.BufferedReader(remote, MB), name)

    def _save(self, name: str, content: File) -> str:
        content.seek(0)
        with self._as_os_errors(name):
            if content.size <= WHOLE_BYTES:
                self._client.put_object(Bucket=self.bucket_name, Key=name, Body=content.read())
            else:  # One part at a time. Those of an upload that fails are discarded.
                parts = TransferConfig(multipart_threshold=WHOLE_BYTES, use_threads=False)
                self._client.upload_fileobj(content, self.bucket_name, name, Config=parts)
        return name

    def exists(self, name: str) -> bool:
        try:
            self._get_range(name, 0, 1)
        except FileNotFoundError:
            return False
        return True

    def delete(self, name: str) -> None:
        self.delete_many([name])

    def delete_many(self, names: list[str]) -> None:
        """Deletes up to 1,000 files in one request."""
        if names:
            with self._as_os_errors(names[0]):
                request = {"Objects": [{"Key": name} for name in names], "Quiet": True}
                answer = self._client.delete_objects(Bucket=self.bucket_name, Delete=request)
            for refusal in answer.get("Errors", ()):
                raise OSError(f"The bucket {self.bucket_name} kept {refusal['Key']}: {refusal['Code']}.")

    def listdir(self, name: str) -> tuple[list[str], list[str]]:
        with self._as_os_errors(name):
            return super().listdir(name)

    def _get_range(self, name: str, start: int, end: int) -> bytes:
        with self._as_os_errors(name):
            answer = self._client.get_object(
                Bucket=self.bucket_name, Key=name, Range=f"bytes={start}-{end - 1}"
            )
            return bytes(answer["Body"].read())

    @contextmanager
    def _as_os_errors(self, name: str) -> Iterator[None]:
        failure = f"The bucket {self.bucket_name} cannot be used"
        try:
            yield
        except ClientError as error:
            code = error.response["Error"]["Code"]
            status = error.response["ResponseMetadata"]["HTTPStatusCode"]
            if code == "NoSuchKey":
                raise FileNotFoundError(errno.ENOENT, "No such file in the bucket", name) from error
            temporary = status >= 500 or status == 429
            raise (StorageAwayError if temporary else OSError)(f"{failure}: {code}.") from error
        except (NoConnectionError, HTTPClientError, IncompleteReadError) as error:
            raise StorageAwayError(f"{failure}: no answer ({type(error).__name__}).") from error
        except BotoCoreError as error:
            raise OSError(f"{failure}: {' '.join(str(error).split())}") from error


class _RemoteFile(io.RawIOBase):
    """A file to read and seek in, given a function that fetches the bytes from a start to an end."""

    def __init__(self, fetch: Callable[[int, int], bytes], size: int) -> None:
        self._fetch, self._size, self._place = fetch, size, 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        self._place = offset + (0, self._place, self._size)[whence]
        return self._place

    def readinto(self, buffer: Any) -> int:
        data = self._take(len(buffer))
        buffer[: len(data)] = data
        return len(data)

    def readall(self) -> bytes:
        return self._take(self._size)

    def _take(self, count: int) -> bytes:
        end = min(self._place + count, self._size)
        data = self._fetch(self._place, end) if 0 <= self._place < end else b""
        self._place += len(data)
        return data


def _add_md5(request: Any, **_: Any) -> None:
    """Some servers require this checksum of a list to delete, and botocore sends only a newer one."""
    digest = hashlib.md5(request.body, usedforsecurity=False).digest()
    del request.headers["Content-MD5"]
    request.headers["Content-MD5"] = base64.b64encode(digest).decode()
