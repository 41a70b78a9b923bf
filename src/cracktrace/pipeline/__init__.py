"""One photo in, one inspection out. Every way of running cracktrace comes through here."""
